// A kernel that could allocate, and hardly does, leaves the GPU's memory to the program's libraries.
// devices: sm_90
#define _GNU_SOURCE
#include "check.h"
#include <dlfcn.h>

static size_t free_bytes(void) {
  int (*ask)(size_t *, size_t *) = dlsym(RTLD_DEFAULT, "cuMemGetInfo_v2");
  size_t free, total;
  CHECK(ask && ask(&free, &total) == 0);
  return free;
}

int main(int argc, char **argv) {
  int n = 7 + argc, last = 0;
#pragma omp target map(last)
  last = 1;
  size_t before = free_bytes();
#pragma omp target map(last)
  {
    volatile int work[n];
    work[n - 1] = n;
    last = work[n - 1];
  }
  CHECK(last == n && before - free_bytes() < 2ul << 30);
}
