// Each block writes its sum to pinned memory, where the host adds them.
enum { DOT_BLOCKS = 1056 };

__global__ void dot_kernel(int n, const double *a, const double *b, double *sums) {
  double sum = 0;
  for (int i = THREAD; i < n; i += gridDim.x * blockDim.x)
    sum += a[i] * b[i];
  sum = block_sum(sum);
  if (threadIdx.x == 0)
    sums[blockIdx.x] = sum;
}

static double dot(int n, const double *a, const double *b) {
  static double *sums;
  CHECK(sums || cudaMallocHost(&sums, DOT_BLOCKS * sizeof *sums) == cudaSuccess);
  LAUNCH(dot_kernel, DOT_BLOCKS, n, a, b, sums);
  double sum = 0;
  for (int block = 0; block < DOT_BLOCKS; block++)
    sum += sums[block];
  return sum;
}
