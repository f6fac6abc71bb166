// Device code calls indirect functions through the host's pointers, and any through its own.
#include "check.h"
#include <omp.h>

#pragma omp begin declare target indirect
static int doubled(int x) { return omp_is_initial_device() ? -1 : 2 * x; }
int squared(int x) { return omp_is_initial_device() ? -1 : x * x; }
#pragma omp end declare target

static int incremented(int x) { return x + 1; }
static int apply(int (*function)(int), int x) { return function(x); }

int main(void) {
  int (*table[2])(int) = {doubled, squared}, results[3];
#pragma omp target teams distribute parallel for map(from : results)
  for (int i = 0; i < 3; i++)
    results[i] = apply(i < 2 ? table[i] : incremented, 5);
  CHECK(results[0] == 10 && results[1] == 25 && results[2] == 6);
}
