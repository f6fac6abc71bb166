// A clause of a combined directive is evaluated once, with the variables outside the directive.
#include <omp.h>

#include "check.h"

static int calls;
static int counted(int value) { return calls++, value; }

int main(void) {
  int size = 2, threads[4], seed = 5, kept = 1, sum = 0;
#pragma omp target teams distribute parallel for simd if(counted(1)) num_threads(counted(2)) \
    defaultmap(none) reduction(+: sum)
  for (int i = 0; i < 4; i++) sum += i;
  CHECK(calls == 2 && sum == 6);

#pragma omp parallel for num_threads(2) schedule(static, size) private(size)
  for (int i = 0; i < 4; i++) threads[i] = size = omp_get_thread_num();
  CHECK(threads[1] == 0 && threads[2] == 1);

#pragma omp parallel num_threads(2) default(firstprivate) reduction(+: sum)
  {
    static int arrivals;
#pragma omp atomic
    arrivals++;
#pragma omp barrier
    sum += (kept += seed) * arrivals;
  }
  CHECK(kept == 1 && sum == 30);

  // The end of a data region waits for its tasks.
#pragma omp target_data map(seed)
#pragma omp target map(seed) nowait
  seed++;
  CHECK(seed == 6);

  int teams = 0;
#pragma omp teams num_teams(counted(40)) thread_limit(1) reduction(+: teams)
  teams++;
  CHECK(calls == 3 && teams == 40);
}
