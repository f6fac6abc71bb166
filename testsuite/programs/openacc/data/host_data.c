// host_data gives device addresses, and deviceptr takes them.
#include "check.h"
#include <openacc.h>

static void fill(int *values, int count) {
#pragma acc parallel loop deviceptr(values)
  for (int i = 0; i < count; i++)
    values[i] = i + 1;
}

int main(void) {
  int array[4], heap[8], *p = heap, *absent = heap + 4;
#pragma acc data copyout(array, p[ : 4])
  {
#pragma acc host_data use_device(array, p)
    fill(array, 4), fill(p, 4);
#pragma acc host_data use_device(absent) if_present
    CHECK(absent == heap + 4);
#pragma acc host_data use_device(p) if (0)
    CHECK(p == heap);
  }
  CHECK(array[3] == 4 && heap[3] == 4);
}
