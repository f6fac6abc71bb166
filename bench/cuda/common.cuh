// What the twins share. A launch waits for its kernel, as a `target` construct does.
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define LAUNCH(kernel, blocks, ...)                                            \
  do {                                                                         \
    kernel<<<blocks, 256>>>(__VA_ARGS__);                                      \
    CHECK(cudaDeviceSynchronize() == cudaSuccess);                             \
  } while (0)
#define BLOCKS(threads) (((threads) + 255) / 256)

static inline void *send(void *host, size_t bytes) {
  void *device;
  CHECK(cudaMalloc(&device, bytes) == cudaSuccess);
  CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice) == cudaSuccess);
  return device;
}

static inline void fetch(void *host, void *device, size_t bytes) {
  CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost) == cudaSuccess);
}

// The sum over a block of 256 threads, in its first.
static inline __device__ double block_sum(double value) {
  __shared__ double warps[8];
  for (int delta = 16; delta > 0; delta /= 2)
    value += __shfl_down_sync(~0u, value, delta);
  if (threadIdx.x % 32 == 0)
    warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = warps[threadIdx.x % 8];
  for (int delta = 4; delta > 0; delta /= 2)
    value += __shfl_down_sync(~0u, value, delta);
  return value;
}
