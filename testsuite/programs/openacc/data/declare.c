// declare, at file scope and in a function.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <openacc.h>

int scale = 2, *samples, table[4];
#pragma acc declare copyin(scale) create(samples) link(table)

#pragma acc routine seq
static int sample(int i) { return scale * samples[i] + table[i]; }

static void apply(int *results, int count) {
#pragma acc declare copyout(results[ : count])
  if (count == 0)
    return;
#pragma acc parallel loop present(results[ : count]) copyin(table)
  for (int i = 0; i < count; i++)
    results[i] = sample(i);
}

int main(void) {
  int data[4] = {1, 2, 3, 4}, results[4];
  samples = data, scale = 10, table[3] = 5;
#pragma acc enter data copyin(samples[ : 4])
#pragma acc update device(scale)
  data[3] = 0;
  apply(results, 0);
  apply(results, 4);
  CHECK(results[3] == 45 && !acc_is_present(results, sizeof results));
}
