// A full console loses output with a warning, and a full heap gives null until a block is freed.
// devices: emu32
// env: FERRY_PRINT_BYTES=1K FERRY_HEAP_BYTES=64K
// prints: calls in device code was lost: set FERRY_PRINT_BYTES to more than 1024
// prints: room again
#include "check.h"

int main(void) {
#pragma omp target
  for (int i = 0; i < 100; i++)
    printf("line %d\n", i);

  int blocks = 0, is_reused = 0;
#pragma omp target map(tofrom : blocks, is_reused)
  {
    void *volatile last = NULL;
    for (void *next; (next = malloc(1000)); blocks++)
      last = next;
    free(last);
    is_reused = (last = malloc(100)) != NULL;
    puts("room again");
  }
  CHECK(blocks == 64 && is_reused);
}
