// A full heap gives null until a block is freed, and freed neighbours make one block again.
// devices: emu32 emu64 sm_90 gfx942
// env: FERRY_HEAP_BYTES=64K
#include "check.h"

int main(void) {
  int blocks = 0, is_reused = 0, is_merged = 0;
#pragma omp target map(tofrom : blocks, is_reused, is_merged)
  {
    void *volatile all[100];
    while (blocks < 100 && (all[blocks] = malloc(1000)))
      blocks++;
    free(all[5]);
    is_reused = (all[5] = malloc(100)) != NULL;
    for (int i = 0; i < blocks; i++)
      free(all[i]);
    for (int bytes = 1000; bytes <= 65000; bytes += 1000) {
      is_merged += (all[0] = malloc(bytes)) != NULL;
      free(all[0]);
    }
  }
  CHECK(blocks == 64 && is_reused && is_merged == 65);
}
