// Barriers, critical sections, locks, single, sections and ordered loops, with partial warps.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

enum { THREADS = 37, N = 50 };

int main(void) {
  int marks[THREADS], order[N], wave[8][8] = {0}, parts[3] = {0};
  int wrong = 0, guarded = 0, locked = 0, nested = 0, next = 0, last = 0;
#pragma omp target map(wrong, guarded, locked, nested, next, last) thread_limit(80)
  {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(THREADS) reduction(+ : wrong)
    {
      int me = omp_get_thread_num(), secret[2] = {me, me};
      marks[me] = me;
#pragma omp barrier
      wrong += marks[THREADS - 1 - me] != THREADS - 1 - me;
#pragma omp critical(count)
      guarded++;
      if (me % 32 == 0) {
        omp_set_lock(&lock);
        locked++;
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest);
        nested += omp_test_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
        omp_unset_nest_lock(&nest);
      }
#pragma omp single copyprivate(secret)
      secret[0] = 41, secret[1] = 42;
      wrong += secret[0] != 41 || secret[1] != 42;
#pragma omp sections lastprivate(last)
      {
        parts[0]++, last = 1;
#pragma omp section
        parts[1]++, last = 2;
#pragma omp section
        parts[2]++, last = 3;
      }
#pragma omp for ordered schedule(dynamic, 2)
      for (int i = 0; i < N; i++)
#pragma omp ordered
        order[next++] = i;
#pragma omp for ordered(2) schedule(static, 1)
      for (int i = 1; i < 8; i++)
        for (int j = 1; j < 8; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
          wave[i][j] = wave[i - 1][j] + wave[i][j - 1] + 1;
#pragma omp ordered depend(source)
        }
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
  }
  CHECK(!wrong && guarded == THREADS && locked == 2 && nested == 4);
  CHECK(parts[0] == 1 && parts[1] == 1 && parts[2] == 1 && last == 3);
  CHECK(wave[7][7] == 3431);
  for (int i = 0; i < N; i++)
    CHECK(order[i] == i);
}
