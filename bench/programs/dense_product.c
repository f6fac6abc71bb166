// A dense matrix times a vector: teams share the rows, and threads each row's sum.
// env: BENCH_LARGE=1
#include "bench.h"

#ifndef __CUDACC__
static void multiply(int n, double *y, const double *matrix, const double *x) {
  DIRECTIVE(omp target teams distribute, omp parallel for,
            acc parallel loop gang present(y[0:n], matrix[0:n * n], x[0:n]))
  for (int i = 0; i < n; i++) {
    double sum = 0;
    DIRECTIVE(omp parallel for reduction(+ : sum), omp simd reduction(+ : sum),
              acc loop vector reduction(+ : sum))
    for (int j = 0; j < n; j++)
      sum += matrix[i * n + j] * x[j];
    y[i] = sum;
  }
}
#else
#include "../cuda/dense_product.cuh"
#endif

int main(void) {
  int n = size(1200, 12000);
  double *matrix = ARRAY(double, n * n), *x = ARRAY(double, n), *y = ARRAY(double, n);
  for (int at = 0; at < n * n; at++)
    matrix[at] = at / n + at % 2;
  for (int j = 0; j < n; j++)
    x[j] = 2;
  double *sent_matrix = SEND(matrix, n * n), *sent_x = SEND(x, n), *sent_y = SEND(y, n);
  MEASURE("dense_product", multiply(n, sent_y, sent_matrix, sent_x));
  FETCH(y, sent_y, n);
  for (int i = 0; i < n; i++)
    CHECK(y[i] == n * (2.0 * i + 1));
}
