// A five-point stencil, in a collapsed nest.
// env: BENCH_LARGE=1
#include "bench.h"

#define SMOOTHED(u, at, n) (0.25 * (u[at - n] + u[at - 1] + u[at + 1] + u[at + n]))

#ifndef __CUDACC__
static void smooth(int n, double *next, const double *u) {
  DIRECTIVE(omp target teams distribute parallel for collapse(2), omp parallel for,
            acc parallel loop collapse(2) present(next[0:n * n], u[0:n * n]))
  for (int i = 1; i < n - 1; i++)
    DIRECTIVE(, omp simd, )
    for (int j = 1; j < n - 1; j++)
      next[i * n + j] = SMOOTHED(u, i * n + j, n);
}
#else
#include "../cuda/stencil2d.cuh"
#endif

int main(void) {
  int n = size(1000, 10000);
  double *u = ARRAY(double, n * n), *next = ARRAY(double, n * n);
  for (int at = 0; at < n * n; at++)
    u[at] = scrambled(at) % 100;
  double *sent_u = SEND(u, n * n), *sent_next = SEND(next, n * n);
  MEASURE("stencil2d", smooth(n, sent_next, sent_u));
  FETCH(next, sent_next, n * n);
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      CHECK(next[i * n + j] == SMOOTHED(u, i * n + j, n));
}
