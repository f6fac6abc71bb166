// A region that stays on the host is outside the parallel regions around it. It starts with the
// encountering task's control variables, and changes only its own.
// devices: cpu
#include <fenv.h>
#include <omp.h>

#include "check.h"

static void check_region(int threads) {
  int level = -1, inherited = 0, team = 0, limited = 0, teams = 0, tasks = 0;
  omp_set_num_threads(threads);
#pragma omp target if (0) map(level, inherited, team, tasks)
  {
    level = omp_get_level() + omp_in_parallel() + omp_get_thread_num() + omp_get_active_level();
    inherited = omp_get_max_threads();
    omp_set_num_threads(5);
#pragma omp parallel reduction(+ : team)
    team += omp_get_level();
#pragma omp task shared(tasks)
    tasks++;
  }
  CHECK(level == 0 && inherited == threads && team == 5 && tasks == 1);
  CHECK(omp_get_max_threads() == threads);
#pragma omp target parallel if (target : 0) thread_limit(2) reduction(+ : limited)
  limited++;
#pragma omp target teams if (target : 0) num_teams(2) reduction(+ : teams)
  teams++;
  CHECK(limited == 2 && teams == 2);
}

// It has the floating-point environment of the thread that meets it.
static void check_environment(int mode) {
  volatile double one = 1;
  double inside = 0;
  fesetround(mode);
  volatile double outside = one / 3;
  feclearexcept(FE_ALL_EXCEPT);
  feraiseexcept(FE_DIVBYZERO);
#pragma omp target if (0) map(inside)
  inside = one / (3 + omp_get_level());
  CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_INEXACT | FE_DIVBYZERO) && inside == outside);
  fesetround(FE_TONEAREST);
}

int main(void) {
  check_region(3);
  for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
    {
      check_region(3 + omp_get_thread_num());
      check_environment(round % 2 ? FE_DOWNWARD : FE_UPWARD);
    }
  }
}
