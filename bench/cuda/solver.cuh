__global__ void apply_kernel(int n, double *q, const double *p) {
  int i = THREAD;
  if (i < n)
    q[i] = APPLIED(p, i, n);
}

__global__ void blend_kernel(int n, double a, double *y, double b, const double *x) {
  int i = THREAD;
  if (i < n)
    y[i] = a * y[i] + b * x[i];
}

static void apply(int n, double *q, const double *p) { LAUNCH(apply_kernel, BLOCKS(n), n, q, p); }

static void blend(int n, double a, double *y, double b, const double *x) {
  LAUNCH(blend_kernel, BLOCKS(n), n, a, y, b, x);
}
