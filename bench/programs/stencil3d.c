// A seven-point stencil, in a collapsed nest with short rows.
// env: BENCH_LARGE=1
#include "bench.h"

#define LAPLACIAN(u, at, n)                                                    \
  (u[at - n * n] + u[at - n] + u[at - 1] - 6 * u[at] + u[at + 1] + u[at + n] + u[at + n * n])

#ifndef __CUDACC__
static void laplace(int n, double *next, const double *u) {
  DIRECTIVE(omp target teams distribute parallel for collapse(3), omp parallel for,
            acc parallel loop collapse(3) present(next[0:n * n * n], u[0:n * n * n]))
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      DIRECTIVE(, omp simd, )
      for (int k = 1; k < n - 1; k++)
        next[(i * n + j) * n + k] = LAPLACIAN(u, (i * n + j) * n + k, n);
}
#else
#include "../cuda/stencil3d.cuh"
#endif

int main(void) {
  int n = size(100, 450), cells = n * n * n;
  double *u = ARRAY(double, cells), *next = ARRAY(double, cells);
  for (int at = 0; at < cells; at++)
    u[at] = scrambled(at) % 100;
  double *sent_u = SEND(u, cells), *sent_next = SEND(next, cells);
  MEASURE("stencil3d", laplace(n, sent_next, sent_u));
  FETCH(next, sent_next, cells);
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++)
        CHECK(next[(i * n + j) * n + k] == LAPLACIAN(u, (i * n + j) * n + k, n));
}
