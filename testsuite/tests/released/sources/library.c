// The static and the shared library: kernels of each shape, and device code for other files to call.

#include <omp.h>
#include <stdlib.h>

#include "library.h"

int scale = 3;
#pragma omp declare target enter(scale)

int scaled(int value) { return scale * value; }

long flat_then_reduced(int n) {
  int *v = malloc(n * sizeof *v);
  long sum = 0;
#pragma omp target data map(alloc: v[0:n])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) v[i] = scaled(i);
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < n; i++) sum += v[i];
  }
  free(v);
  return sum;
}

static void count_in_parallel(int *count, int n) {
#pragma omp parallel for schedule(dynamic) num_threads(4)
  for (int i = 0; i < n; i++) {
#pragma omp critical
    *count += 1;
  }
}

int team_then_fork_join(int n) {
  int count = 0;
#pragma omp target teams num_teams(1) map(count)
  {
    int step = n / 2;
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp task
    count += step;
  }
#pragma omp target map(count)
  count_in_parallel(&count, n);
  return count;
}
