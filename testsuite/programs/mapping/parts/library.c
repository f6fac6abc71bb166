// A library with a kernel, a device function and a device variable of its own.
#include <omp.h>

#pragma omp begin declare target
static int calls;
int scaled(int x) { return 3 * x; }
#pragma omp end declare target

// Returns how often a device has run it.
int scale_all(int *values, int count) {
  int seen = 0;
#pragma omp target map(values[ : count]) map(from : seen)
  {
    for (int i = 0; i < count; i++)
      values[i] = scaled(values[i]);
    seen = omp_is_initial_device() ? -1 : ++calls;
  }
  return seen;
}
