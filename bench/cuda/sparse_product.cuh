// One warp takes each row.
__global__ void multiply_kernel(int n, double *y, const int *starts, const int *columns,
                                const double *values, const double *x) {
  int i = THREAD / 32, lane = threadIdx.x % 32;
  if (i >= n)
    return;
  double sum = 0;
  for (int at = starts[i] + lane; at < starts[i + 1]; at += 32)
    sum += values[at] * x[columns[at]];
  for (int delta = 16; delta > 0; delta /= 2)
    sum += __shfl_down_sync(~0u, sum, delta);
  if (lane == 0)
    y[i] = sum;
}

static void multiply(int n, double *y, const int *starts, const int *columns, const double *values,
                     const double *x) {
  LAUNCH(multiply_kernel, BLOCKS(32 * n), n, y, starts, columns, values, x);
}
