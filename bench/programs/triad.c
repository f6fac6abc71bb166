// STREAM's triad, which runs at the speed of memory.
// env: BENCH_LARGE=1
#include "bench.h"

#ifndef __CUDACC__
static void triad(int n, double *a, const double *b, const double *c, double scalar) {
  DIRECTIVE(omp target teams distribute parallel for, omp parallel for simd,
            acc parallel loop present(a[0:n], b[0:n], c[0:n]))
  for (int i = 0; i < n; i++)
    a[i] = b[i] + scalar * c[i];
}
#else
#include "../cuda/triad.cuh"
#endif

int main(void) {
  int n = size(1 << 22, 1 << 27);
  double *a = ARRAY(double, n), *b = ARRAY(double, n), *c = ARRAY(double, n);
  for (int i = 0; i < n; i++)
    a[i] = -1, b[i] = i, c[i] = 2;
  double *sent_a = SEND(a, n), *sent_b = SEND(b, n), *sent_c = SEND(c, n);
  MEASURE("triad", triad(n, sent_a, sent_b, sent_c, 0.5));
  FETCH(a, sent_a, n);
  for (int i = 0; i < n; i++)
    CHECK(a[i] == i + 1);
}
