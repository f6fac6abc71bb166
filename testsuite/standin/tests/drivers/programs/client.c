// A client of NVIDIA's driver interface that knows nothing of Ferry, built against `cuda.h`.
// Its argument names what it tries. It prints the name of the first error, and exits with 3.
#include <assert.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                                                              \
  do {                                                                         \
    const char *name;                                                          \
    CUresult result = call;                                                    \
    if (result != CUDA_SUCCESS && cuGetErrorName(result, &name) == 0)          \
      exit((puts(name), 3));                                                   \
  } while (0)

// Each thread of `add` adds an amount to its own word.
static const char ptx[] = ".version 7.8\n.target sm_70\n.address_size 64\n"
                          ".visible .entry add(.param .u32 amount, .param .u64 words) .maxntid 128 {\n"
                          ".reg .b32 %r<5>; .reg .b64 %d<2>;\n"
                          "ld.param.u32 %r0, [amount]; ld.param.u64 %d0, [words];\n"
                          "mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.y; mov.u32 %r3, %ntid.x;\n"
                          "mad.lo.u32 %r1, %r2, %r3, %r1; mad.wide.u32 %d1, %r1, 4, %d0;\n"
                          "ld.global.u32 %r4, [%d1];\n"
                          "add.u32 %r4, %r4, %r0; st.global.u32 [%d1], %r4; ret; }\n";

enum { N = 128 };
static CUfunction add;
static CUdeviceptr words;

static void launch(int amount, int rows, int threads, int shared_bytes, CUstream stream) {
  void *arguments[] = {&amount, &words};
  TRY(cuLaunchKernel(add, 1, rows, 1, threads, 1, 1, shared_bytes, stream, arguments, NULL));
}

static int last_word(void) {
  int word;
  TRY(cuMemcpyDtoH(&word, words + 4 * (N - 1), sizeof word));
  return word;
}

// Work is done only when something must wait for it.
static void streams(void) {
  CUstream blocking, first, second;
  CUevent event;
  TRY(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  TRY(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
  TRY(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
  TRY(cuEventCreate(&event, CU_EVENT_DEFAULT));
  launch(1, 1, N, 0, blocking);
  launch(10, 1, N, 0, first);
  assert(last_word() == 1);
  TRY(cuEventRecord(event, first));
  launch(100, 1, N, 0, first);
  TRY(cuStreamWaitEvent(second, event, 0));
  TRY(cuStreamSynchronize(second));
  assert(last_word() == 11);
  while (cuStreamQuery(first) == CUDA_ERROR_NOT_READY)
    ;
  assert(last_word() == 111);
  launch(1000, 1, N, 0, second);
  TRY(cuStreamDestroy(second));
  TRY(cuCtxSynchronize());
  assert(last_word() == 1111);
}

static void after_the_driver(void) { assert(cuCtxSynchronize() == CUDA_ERROR_DEINITIALIZED); }

int main(int argc, char **argv) {
  CUcontext context;
  CUmodule module;
  const char *wanted = argv[1];
  atexit(after_the_driver);
  TRY(cuInit(0));
  TRY(cuCtxCreate(&context, NULL, 0, 0));
  TRY(cuModuleLoadData(&module, ptx));
  TRY(cuModuleGetFunction(&add, module, "add"));
  TRY(cuMemAlloc(&words, 4 * N));
  TRY(cuMemsetD32(words, 0, N));
  if (!strcmp(wanted, "streams"))
    streams();
  else if (!strcmp(wanted, "stack"))
    TRY(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 400 << 10));
  else {
    for (int round = 0; round < 2; round++)
      launch(21, atoi(argv[2]), atoi(argv[3]), atoi(argv[4]), NULL);
    assert(last_word() == 42);
  }
}
