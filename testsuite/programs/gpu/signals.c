// Threads that wait for each other's flags, within a warp and between teams, and the data that a
// flag publishes.
#include "check.h"
#include <omp.h>

enum { THREADS = 8, TEAMS = 6 };

// Each thread waits for the one after it, whose value it takes.
static void relay(void) {
  int values[THREADS + 1] = {0}, flags[THREADS + 1] = {0}, threads;
#pragma omp target parallel num_threads(THREADS) map(values, flags, threads)
  {
    int me = omp_get_thread_num(), seen = me == omp_get_num_threads() - 1;
    while (!seen) {
#pragma omp atomic read acquire
      seen = flags[me + 1];
    }
    values[me] = values[me + 1] + 1;
#pragma omp atomic write release
    flags[me] = 1;
#pragma omp masked
    threads = omp_get_num_threads();
  }
  CHECK(values[0] == threads);
}

// A lock of the program's own, taken by an exchange.
static void exchange(void) {
  int held = 0, count = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) map(held, count)
  for (int i = 0; i < TEAMS * THREADS; i++) {
    int was_held;
    do {
#pragma omp atomic capture acquire
      { was_held = held; held = 1; }
    } while (was_held);
    count++;
#pragma omp atomic write release
    held = 0;
  }
  CHECK(count == TEAMS * THREADS);
}

// The last team to count itself sees what all have written, by ordered updates or by flushes.
static void last_team(int flushes) {
  long parts[TEAMS] = {0}, total = 0;
  int finished = 0;
#pragma omp target teams distribute num_teams(TEAMS) map(parts, total, finished)
  for (int team = 0; team < TEAMS; team++) {
    int place;
    parts[team] = team + 1;
    if (flushes) {
#pragma omp flush
#pragma omp atomic capture
      place = ++finished;
#pragma omp flush
    } else {
#pragma omp atomic capture acq_rel
      place = ++finished;
    }
    for (int other = 0; place == TEAMS && other < TEAMS; other++)
      total += parts[other];
  }
  CHECK(total == TEAMS * (TEAMS + 1) / 2);
}

int main(void) {
  relay();
  exchange();
  last_team(0);
  last_team(1);
}
