__global__ void multiply_kernel(int n, double *y, const double *matrix, const double *x) {
  int i = blockIdx.x;
  double sum = 0;
  for (int j = threadIdx.x; j < n; j += blockDim.x)
    sum += matrix[i * n + j] * x[j];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    y[i] = sum;
}

static void multiply(int n, double *y, const double *matrix, const double *x) {
  LAUNCH(multiply_kernel, n, n, y, matrix, x);
}
