// Conjugate gradients on a tridiagonal system: many short kernels, so launches count.
// env: BENCH_LARGE=1
#include "dot.h"

enum { STEPS = 40 };

#define APPLIED(p, i, n) (2.5 * p[i] - (i > 0 ? p[i - 1] : 0) - (i < n - 1 ? p[i + 1] : 0))

#ifndef __CUDACC__
static void apply(int n, double *q, const double *p) {
  DIRECTIVE(omp target teams distribute parallel for, omp parallel for simd,
            acc parallel loop present(q[0:n], p[0:n]))
  for (int i = 0; i < n; i++)
    q[i] = APPLIED(p, i, n);
}

static void blend(int n, double a, double *y, double b, const double *x) {
  DIRECTIVE(omp target teams distribute parallel for, omp parallel for simd,
            acc parallel loop present(y[0:n], x[0:n]))
  for (int i = 0; i < n; i++)
    y[i] = a * y[i] + b * x[i];
}
#else
#include "../cuda/solver.cuh"
#endif

static void solve(int n, double *x, const double *b, double *r, double *p, double *q) {
  blend(n, 0, x, 0, b);
  blend(n, 0, r, 1, b);
  blend(n, 0, p, 1, b);
  double norm = dot(n, r, r);
  for (int step = 0; step < STEPS; step++) {
    apply(n, q, p);
    double length = norm / dot(n, p, q), previous = norm;
    blend(n, 1, x, length, p);
    blend(n, 1, r, -length, q);
    norm = dot(n, r, r);
    blend(n, norm / previous, p, 1, r);
  }
}

int main(void) {
  int n = size(20000, 500000);
  double *x = ARRAY(double, n), *b = ARRAY(double, n), *work[3];
  for (int i = 0; i < n; i++)
    b[i] = 1 + scrambled(i) % 10;
  for (int k = 0; k < 3; k++) {
    double *zeros = ARRAY(double, n);
    work[k] = SEND(zeros, n);
  }
  double *sent_x = SEND(x, n), *sent_b = SEND(b, n);
  MEASURE("solver", solve(n, sent_x, sent_b, work[0], work[1], work[2]));
  FETCH(x, sent_x, n);
  for (int i = 0; i < n; i++)
    CHECK(is_near(APPLIED(x, i, n), b[i]));
}
