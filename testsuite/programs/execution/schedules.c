// Each schedule gives out every iteration once, and a static one gives it to the stated thread.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

enum { N = 211 };

int main(void) {
  int hits[N] = {0}, owner[N], block[N], team[N], team_block[N], threads = 0;
#pragma omp target parallel num_threads(5) map(threads)
  {
    omp_set_schedule(omp_sched_dynamic, 7);
#pragma omp for schedule(static, 3)
    for (int i = 0; i < N; i++)
      owner[i] = omp_get_thread_num();
#pragma omp for schedule(static) nowait
    for (int i = 0; i < N; i++)
      block[i] = omp_get_thread_num();
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < N; i++)
#pragma omp atomic
      hits[i] += 1;
#pragma omp for schedule(guided, 4) nowait
    for (int i = 0; i < N; i++)
#pragma omp atomic
      hits[i] += 10;
#pragma omp for schedule(runtime) nowait
    for (int i = 0; i < N; i++)
#pragma omp atomic
      hits[i] += 100;
#pragma omp for schedule(static, 0x7fffffffffffffff)
    for (int i = 0; i < N; i++)
#pragma omp atomic
      hits[i] += 1000;
#pragma omp masked filter(2)
    threads = omp_get_num_threads();
  }
#pragma omp target teams distribute num_teams(2) dist_schedule(static, 6)
  for (int i = 0; i < N; i++)
    team[i] = omp_get_team_num() + 10 * omp_get_num_teams();
#pragma omp target teams distribute num_teams(3) dist_schedule(static)
  for (int i = 0; i < N; i++)
    team_block[i] = omp_get_team_num();

  CHECK(threads == 5 && block[0] == 0 && block[N - 1] == 4);
  for (int i = 0; i < N; i++) {
    CHECK(hits[i] == 1111 && owner[i] == i / 3 % 5);
    CHECK(i == 0 || block[i] == block[i - 1] || block[i] == block[i - 1] + 1);
    CHECK(i == 0 || team_block[i] >= team_block[i - 1]);
    CHECK(team[i] % 10 == i / 6 % (team[i] / 10));
  }
}
