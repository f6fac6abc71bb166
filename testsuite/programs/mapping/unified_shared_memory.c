// With unified shared memory, kernels follow host pointers and use the host's globals.
// devices: cpu sm_90 gfx942
// env: STANDIN_UNIFIED=1
#include "check.h"
#include <omp.h>

#pragma omp requires unified_shared_memory

int total = 1;
#pragma omp declare target enter(total)
static int additions;
static void add(int amount) { total += amount, additions++; }

// The host may use what a device allocates.
static void allocated(void) {
  int *block = omp_target_alloc(sizeof *block, 0);
  *block = 1;
#pragma omp target is_device_ptr(block)
  *block += 1;
  CHECK(*block == 2);
  omp_target_free(block, 0);
}

int main(void) {
  allocated();
  int values[2] = {10, 20}, on_host = 1;
  struct { int *values; } holder = {values};
  total = 2;
#pragma omp target map(from : on_host)
  {
    add(holder.values[1]);
    holder.values[0] = total++;
    on_host = omp_is_initial_device();
  }
  CHECK(!on_host && total == 23 && values[0] == 22 && additions == 1);
}
