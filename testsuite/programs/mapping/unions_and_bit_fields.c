// Unions, bit-fields, packed records and flexible members, whole and cut around members.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

struct flags {
  unsigned low : 3, high : 9;
  int count;
  union { long number; double *data; } u;
  unsigned last : 1;
};

struct __attribute__((packed)) packed { char tag; int *data; };
struct flexible { int length; int data[]; };

int main(void) {
  struct flags f = {1, 300, 4, {.number = 5}, 0};
#pragma omp target map(tofrom : f) map(to : f.count)
  f.low = f.count, f.high += f.u.number, f.last = 1, f.count = 0;
  CHECK(f.low == 4 && f.high == 305 && f.last == 1 && f.count == 4);

#pragma omp target map(to : f) map(tofrom : f.u)
  f.u.number += f.high, f.low = 0;
  CHECK(f.u.number == 310 && f.low == 4);

  double data[2] = {1, 2};
  f.u.data = data;
#pragma omp target map(f) map(to : f.u.data[ : 2])
  f.count = f.u.data[1], f.u.data[0] = 0;
  CHECK(f.count == 2 && f.u.data == data && data[0] == 1);

  int numbers[2] = {3, 4};
  struct packed packed = {'p', numbers};
#pragma omp target map(packed) map(to : packed.data[ : 2])
  packed.tag = packed.data[1], packed.data[1] = 0;
  CHECK(packed.tag == 4 && packed.data == numbers && numbers[1] == 4);

  struct flexible *tail = calloc(1, sizeof *tail + 50 * sizeof(int));
  tail->length = 50;
#pragma omp target map(to : tail[ : 1]) map(tofrom : tail->data[ : tail->length])
  tail->data[49] = tail->length, tail->length = 0;
  CHECK(tail->length == 50 && tail->data[49] == 50);
}
