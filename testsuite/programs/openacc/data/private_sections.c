// A firstprivate section is copied from the host, whatever the device holds.
#include "check.h"

int main(void) {
  int array[6] = {0}, row[2] = {0}, *p = array, *rows[2] = {0, row}, **table = rows, seen = 0;
#pragma acc data copyin(array, row)
  for (int on_device = 0; on_device < 2; on_device++) {
    array[4] = 1, row[1] = 20;
#pragma acc serial if (on_device) firstprivate(p[3 : 2], array[4 : 2], table[1 : 1][0 : 2]) copyout(seen)
    seen = p[4] + array[4] + table[1][1], p[4] = array[5] = table[1][1] = -1;
    CHECK(seen == 22 && array[4] == 1 && array[5] == 0 && row[1] == 20);
  }
}
