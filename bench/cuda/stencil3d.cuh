__global__ void laplace_kernel(int n, double *next, const double *u) {
  int i = blockIdx.z + 1, j = blockIdx.y + 1, k = THREAD + 1;
  if (k < n - 1)
    next[(i * n + j) * n + k] = LAPLACIAN(u, (i * n + j) * n + k, n);
}

static void laplace(int n, double *next, const double *u) {
  LAUNCH(laplace_kernel, dim3(BLOCKS(n - 2), n - 2, n - 2), n, next, u);
}
