__global__ void smooth_kernel(int n, double *next, const double *u) {
  int i = blockIdx.y + 1, j = THREAD + 1;
  if (j < n - 1)
    next[i * n + j] = SMOOTHED(u, i * n + j, n);
}

static void smooth(int n, double *next, const double *u) {
  LAUNCH(smooth_kernel, dim3(BLOCKS(n - 2), n - 2), n, next, u);
}
