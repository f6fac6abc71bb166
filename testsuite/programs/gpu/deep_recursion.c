// A recursion that outgrows a GPU thread's stack stops the kernel, and the message names the remedy.
// devices: sm_90 gfx942
// fails: FERRY_GPU_STACK_BYTES

static int descend(volatile int *above, int depth) {
  volatile int here = *above + 1;
  return depth ? descend(&here, depth - 1) + here : 0;
}

int main(int argc, char **argv) {
  int result = 0;
#pragma omp target map(result)
  result = descend(&result, 100000 * argc);
}
