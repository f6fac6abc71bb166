// Parallel regions in called functions share the locals of the main thread's whole call chain.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

static void fill(int *values, int count, int base) {
#pragma omp parallel for
  for (int i = 0; i < count; i++)
    values[i] = base + i;
}

static void add_up(const int *values, int count, long *sum) {
#pragma omp for reduction(+ : sum[:1])
  for (int i = 0; i < count; i++)
    sum[0] += values[i];
}

static long descend(int depth) {
  int small[10], large[900];
  long sum = 0;
  fill(small, 10, depth);
  fill(large, 900, 0);
#pragma omp parallel num_threads(37)
  {
    add_up(small, 10, &sum);
    add_up(large, 900, &sum);
  }
  return depth ? sum + descend(depth - 1) + small[0] : sum;
}

int main(void) {
  long want = descend(2), got[3];
#pragma omp target teams distribute num_teams(2) thread_limit(70)
  for (int i = 0; i < 3; i++)
    got[i] = descend(2);
  CHECK(got[0] == want && got[1] == want && got[2] == want);

  int size = 0, wrong = 0;
#pragma omp target map(size, wrong)
  {
    omp_set_num_threads(3);
#pragma omp parallel reduction(+ : wrong)
    {
      int me = omp_get_thread_num(), own[4];
      fill(own, 4, me);
      wrong += own[3] != me + 3 || omp_get_thread_num() != me;
#pragma omp parallel num_threads(1)
      wrong += omp_get_level() != 2 || omp_get_ancestor_thread_num(1) != me ||
               omp_get_team_size(1) != 3 || omp_get_active_level() != 1;
#pragma omp single
      size = omp_get_num_threads();
    }
    wrong += omp_in_parallel();
  }
  CHECK(size == 3 && wrong == 0);
}
