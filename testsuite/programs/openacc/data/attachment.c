// Attachments are counted, and sections may reach through pointers to pointers.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <openacc.h>

struct vector { int *data; };

static int *on_device(struct vector *v) {
  int *value;
  acc_memcpy_from_device(&value, acc_deviceptr(&v->data), sizeof value);
  return value;
}

int main(void) {
  int data[3] = {1, 2, 3};
  struct vector v = {data};

#pragma acc enter data copyin(v, data)
  CHECK(on_device(&v) == data);
#pragma acc enter data attach(v.data)
#pragma acc data present(v.data[ : 3])
  CHECK(on_device(&v) == acc_deviceptr(data));
  CHECK(on_device(&v) == acc_deviceptr(data));
#pragma acc exit data detach(v.data)
  CHECK(on_device(&v) == data);

#pragma acc serial attach(v.data) present(v)
  v.data[1] = 20;
  CHECK(on_device(&v) == data);
#pragma acc enter data attach(v.data)
#pragma acc enter data attach(v.data)
#pragma acc exit data detach(v.data) finalize
  CHECK(on_device(&v) == data);
#pragma acc exit data copyout(v, data)
  CHECK(v.data == data && data[1] == 20);

  int first[2] = {1, 2}, second[2] = {3, 4}, *rows[2] = {first, second}, **table = rows;
#pragma acc enter data copyin(table[0 : 2][0 : 2])
#pragma acc parallel loop present(table[0 : 2][0 : 2])
  for (int i = 0; i < 2; i++)
    table[i][1] += 10 * table[i][0];
#pragma acc update self(table[1 : 1][1 : 1])
  CHECK(first[1] == 2 && second[1] == 34);
#pragma acc exit data copyout(table[0 : 2][0 : 2])
  CHECK(first[1] == 12 && rows[0] == first && !acc_is_present(rows, sizeof rows));
}
