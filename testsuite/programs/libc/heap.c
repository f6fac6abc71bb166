// Threads allocate at once, blocks outlive their kernel, and freed memory is used again.
#include "check.h"
#include <stdint.h>
#include <string.h>

enum { BLOCKS = 2000 };

static size_t size_of_block(int i) { return 1 + i * 37 % 700; }

int main(void) {
  unsigned char *blocks[BLOCKS];
  int faults = 0;
#pragma omp target data map(alloc : blocks)
  for (int round = 0; round < 2; round++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < BLOCKS; i++) {
      free(malloc(size_of_block(i + 1)));
      blocks[i] = malloc(size_of_block(i));
      memset(blocks[i], i, size_of_block(i));
    }
#pragma omp target teams distribute parallel for reduction(+ : faults)
    for (int i = 0; i < BLOCKS; i++) {
      faults += (uintptr_t)blocks[i] % 16 != 0;
      unsigned char *grown = realloc(blocks[i], 3 * size_of_block(i));
      for (size_t k = 0; k < size_of_block(i); k++)
        faults += grown[k] != (unsigned char)i;
      free(grown);
    }
  }
  CHECK(faults == 0);

  size_t too_much = SIZE_MAX / 2;
  void *volatile kept;
#pragma omp target map(tofrom : faults) map(alloc : kept)
  {
    faults += (kept = malloc(too_much)) != NULL;
    faults += (kept = calloc(too_much, 4)) != NULL;
    // In all, many times the size of the heap.
    for (int i = 0; i < 1000; i++) {
      faults += (kept = malloc(1 << 20)) == NULL;
      free(kept);
    }
    int *zeros = kept = calloc(100, sizeof(int));
    for (int i = 0; i < 100; i++)
      faults += zeros[i] != 0;
    free(zeros);
    faults += (uintptr_t)(kept = aligned_alloc(512, 1024)) % 512 != 0;
    free(kept);
    free(NULL);
  }
  CHECK(faults == 0);
}
