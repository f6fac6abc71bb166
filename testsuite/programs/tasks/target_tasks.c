// `nowait` and `depend` on target constructs, mixed with the host's tasks.
#include "check.h"
#include <unistd.h>

enum { N = 256 };

static void pipeline(void) {
  int *a = calloc(2 * N, sizeof *a), sum = 0;
  for (int half = 0; half < 2; half++) {
    int *part = a + half * N, scale = half + 1, table[2] = {scale, 0};
#pragma omp task depend(out : part[0])
    {
      usleep(2000);
      for (int i = 0; i < N; i++) part[i] = i;
    }
#pragma omp target enter data map(to : part[ : N]) nowait depend(inout : part[0])
#pragma omp target teams distribute parallel for firstprivate(table) nowait depend(inout : part[0])
    for (int i = 0; i < N; i++) part[i] = part[i] * scale + table[0];
#pragma omp target update from(a[half * N : N]) nowait depend(inout : part[0])
#pragma omp target exit data map(delete : part[ : N]) nowait depend(inout : part[0])
    scale = table[0] = -1;
  }
#pragma omp target map(to : a[ : 2 * N]) map(sum) depend(in : a[0], a[N])
  for (int i = 0; i < 2 * N; i++) sum += a[i];
  CHECK(sum == 3 * (N * (N - 1) / 2 + N));

  sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
  for (int i = 1; i <= 4; i++) {
#pragma omp target in_reduction(+ : sum) nowait
    sum += i;
  }
  CHECK(sum == 10);
  free(a);
}

int main(void) {
  pipeline();
#pragma omp parallel num_threads(3)
  pipeline();
}
