__global__ void triad_kernel(int n, double *a, const double *b, const double *c, double scalar) {
  int i = THREAD;
  if (i < n)
    a[i] = b[i] + scalar * c[i];
}

static void triad(int n, double *a, const double *b, const double *c, double scalar) {
  LAUNCH(triad_kernel, BLOCKS(n), n, a, b, c, scalar);
}
