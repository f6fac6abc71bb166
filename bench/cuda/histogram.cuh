__global__ void tally_kernel(int n, int *bins, const unsigned *keys) {
  int i = THREAD;
  if (i < n)
    atomicAdd(&bins[keys[i] % BINS], 1);
}

// A kernel, since the simulator does not count the work of `cudaMemset`.
__global__ void clear_kernel(int *bins) {
  int i = THREAD;
  if (i < BINS)
    bins[i] = 0;
}

static void tally(int n, int *bins, const unsigned *keys) {
  LAUNCH(clear_kernel, BLOCKS(BINS), bins);
  LAUNCH(tally_kernel, BLOCKS(n), n, bins, keys);
}
