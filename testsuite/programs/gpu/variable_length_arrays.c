// Arrays of variable length and `alloca` end with their blocks, wherever their memory came from.
// devices: emu32 emu64 sm_90 gfx942
// env: FERRY_HEAP_BYTES=1M
#include "check.h"
#include <stdint.h>

__attribute__((noinline)) static void fill(int *a, int n, int value) {
  for (int i = 0; i < n; i += 1 + n / 8)
    a[i] = value;
  a[n - 1] = value;
}

static int nested(int n, int m) {
  int outer[n];
  fill(outer, n, 1);
  for (int pass = 0; pass < 100; pass++) {
    _Alignas(128) int aligned[m];
    int inner[n];
    fill(aligned, m, 2);
    fill(inner, n, 3);
    if ((uintptr_t)aligned % 128 != 0 || aligned[0] + aligned[m - 1] + inner[0] != 7)
      return -1;
    if (pass % 2)
      continue;
    int last[m];
    fill(last, m, 4);
    if (pass == 98)
      return outer[0] + outer[n - 1] + inner[n - 1] + last[0];
  }
  return -2;
}

static int kept(int n) {
  int *parts[4], sum = 0;
  for (int i = 0; i < 4; i++)
    fill(parts[i] = __builtin_alloca(n * sizeof(int)), n, i);
  for (int i = 0; i < 4; i++)
    sum += parts[i][0] + parts[i][n - 1];
  return sum;
}

int main(int argc, char **argv) {
  int sizes[] = {argc, 100, 30000}, right = 0;
#pragma omp target map(right)
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      right += nested(sizes[i], sizes[j]) == 9 && kept(sizes[i]) == 12;
  CHECK(right == 9);
}
