// Recursion, pointers to functions and variadic functions all know which thread is running them.
// flags: -O0 -g
#include "check.h"
#include <omp.h>
#include <stdarg.h>

typedef struct {
  long words[6];
} Large;

static int thread_at_depth(int depth) {
  volatile int frame = depth;
  return depth == 0 ? omp_get_thread_num() : thread_at_depth(depth - 1) + frame - depth;
}

static int team_size(int unused) { return omp_get_num_threads(); }

static double sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  double total = omp_get_thread_num();
  while (count--) {
    total += va_arg(arguments, int);
    total += va_arg(arguments, double);
  }
  va_end(arguments);
  return total;
}

__attribute__((noinline)) static Large bumped(Large value) {
  value.words[5] += omp_get_thread_num();
  return value;
}

int main(void) {
  int faults = 0, device = -1, devices = -1, initial = -1, is_initial = -1, length = 5;
#pragma omp target parallel num_threads(40) reduction(+ : faults)
  {
    int thread = omp_get_thread_num();
    int (*volatile function)(int) = thread % 2 ? thread_at_depth : team_size;
    faults += function(4) != (thread % 2 ? thread : omp_get_num_threads());
    faults += sum(2, 1, 0.5, 2, 0.25) != thread + 3.75;
    Large original = {{[5] = 100}};
    faults += bumped(original).words[5] != 100 + thread || original.words[5] != 100;
    for (int round = 1; round < 3; round++) {
      volatile int scratch[length * round];
      scratch[length * round - 1] = thread;
      faults += scratch[length * round - 1] != thread;
    }
  }
  CHECK(faults == 0);

#pragma omp target map(from : device, devices, initial, is_initial)
  {
    device = omp_get_device_num();
    devices = omp_get_num_devices();
    initial = omp_get_initial_device();
    is_initial = omp_is_initial_device();
  }
  CHECK(device == omp_get_default_device() && devices == omp_get_num_devices());
  CHECK(initial == omp_get_initial_device() && !is_initial);
}
