__global__ void tally_kernel(int n, int *bins, const unsigned *keys) {
  int i = THREAD;
  if (i < n)
    atomicAdd(&bins[keys[i] % BINS], 1);
}

static void tally(int n, int *bins, const unsigned *keys) {
  CHECK(cudaMemset(bins, 0, BINS * sizeof *bins) == cudaSuccess);
  LAUNCH(tally_kernel, BLOCKS(n), n, bins, keys);
}
