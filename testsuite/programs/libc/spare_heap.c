// The memory that was lent to a kernel's heap comes back for data, but not while it holds a block.
// devices: emu32 emu64
// env: FERRY_EMU_MEMORY=1G
#include "check.h"
#include <omp.h>

static char *block;
#pragma omp declare target(block)

static int has_room(void) {
  void *data = omp_target_alloc(900 << 20, 0);
  omp_target_free(data, 0);
  return data != NULL;
}

int main(void) {
  for (int round = 0; round < 2; round++) {
    int value = 0;
#pragma omp target
    (block = malloc(100 << 20))[0] = 5;
    CHECK(!has_room());
#pragma omp target map(value)
    {
      value = block[0];
      free(block);
    }
    CHECK(value == 5 && has_room());
  }
}
