// The stacks of a kernel that recurses take 2 GB, but only from its launch until data needs them.
// devices: sm_90
// env: STANDIN_MEMORY=4000000000 STANDIN_PROCESSORS=132
#include "check.h"
#include <omp.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char **argv) {
  for (int round = 0; round < 2; round++) {
    char *data = omp_target_alloc(3500000000, 0);
    CHECK(data);
    int result = 0;
#pragma omp target is_device_ptr(data) map(result)
    result = data[0] = 10 * argc;
    omp_target_free(data, 0);
#pragma omp target map(result)
    result = fibonacci(result);
    CHECK(result == 55);
  }
}
