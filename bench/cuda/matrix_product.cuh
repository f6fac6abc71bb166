__global__ void multiply_kernel(int n, double *c, const double *a, const double *b) {
  int i = blockIdx.y, j = THREAD;
  if (j >= n)
    return;
  double sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[i * n + k] * b[k * n + j];
  c[i * n + j] = sum;
}

static void multiply(int n, double *c, const double *a, const double *b) {
  LAUNCH(multiply_kernel, dim3(BLOCKS(n), n), n, c, a, b);
}
