// Launches a kernel of each shape from four threads.
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define N 1000

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__attribute__((noinline)) static void fill(double *a) {
#pragma omp parallel for
  for (int i = 0; i < N; i++)
    a[i] = i;
}

static void launch_all(double scale) {
  double a[N] = {5}, sum = 0;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    a[i] *= scale;
#pragma omp target teams distribute parallel for reduction(+: sum) num_teams(3) thread_limit(96)
  for (int i = 0; i < N; i++)
    sum += a[i];
  assert(sum == 5 * scale);
#pragma omp target teams distribute
  for (int row = 0; row < 10; row++)
#pragma omp parallel for
    for (int i = 0; i < N / 10; i++)
      a[row * N / 10 + i] = row;
  assert(a[N - 1] == 9);
#pragma omp target
  fill(a);
#pragma omp target
  printf("%d %p\n", fibonacci(a[7]), malloc(8));
  assert(a[N - 1] == N - 1);
}

int main(void) {
#pragma omp parallel num_threads(4)
  {
    omp_set_default_device(omp_get_thread_num() % 2);
    for (int round = 0; round < 10; round++)
      launch_all(round);
  }
}
