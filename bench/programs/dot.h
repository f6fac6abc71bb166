// A dot product, for the benchmarks that need one.
#include "bench.h"

#ifndef __CUDACC__
static double dot(int n, const double *a, const double *b) {
  double sum = 0;
  DIRECTIVE(omp target teams distribute parallel for reduction(+ : sum),
            omp parallel for simd reduction(+ : sum),
            acc parallel loop reduction(+ : sum) present(a[0:n], b[0:n]))
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
#else
#include "../cuda/dot.cuh"
#endif
