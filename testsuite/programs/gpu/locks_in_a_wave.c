// The lanes of one wavefront contend for locks, in each way that a program can take one.
#include "check.h"
#include <omp.h>

static omp_lock_t locks[3];
static omp_nest_lock_t nest;
#pragma omp declare target(locks, nest)

__attribute__((noinline)) static void acquire(int which) { omp_set_lock(&locks[which]); }
__attribute__((noinline)) static void release(int which) { omp_unset_lock(&locks[which]); }

static void contend(int *counts) {
  int me = omp_get_thread_num();
  omp_set_lock(&locks[0]);
  counts[0]++;
  omp_unset_lock(&locks[0]);

  while (!omp_test_lock(&locks[1]))
    ;
  counts[1]++;
  omp_unset_lock(&locks[1]);
#pragma omp barrier

  omp_set_nest_lock(&nest);
  counts[2] += omp_test_nest_lock(&nest) == 2;
  omp_unset_nest_lock(&nest);
  omp_unset_nest_lock(&nest);

  for (int round = 0; round < 4; round++) {
    if ((me + round) % 4 != 0)
      continue;
    acquire(0);
    acquire(1 + me % 2);
    counts[3]++;
    release(0);
#pragma omp critical
    counts[4]++;
    release(1 + me % 2);
  }

  // One lane holds a lock across a barrier, and its neighbours wait for it afterwards.
#pragma omp barrier
  if (me == 1)
    acquire(2);
#pragma omp barrier
  if (me != 1)
    acquire(2);
  counts[5]++;
  release(2);
}

__attribute__((noinline)) static void fork(int *counts, int *threads) {
#pragma omp parallel
  {
    contend(counts);
#pragma omp masked
    *threads += omp_get_num_threads();
  }
}

int main(void) {
  int counts[6] = {0}, threads = 0;
#pragma omp target
  {
    for (int i = 0; i < 3; i++)
      omp_init_lock(&locks[i]);
    omp_init_nest_lock(&nest);
  }
#pragma omp target parallel map(counts) reduction(+ : threads)
  {
    contend(counts);
    threads++;
  }
#pragma omp target map(counts, threads) thread_limit(100)
  for (int size = 5; size < 100; size += 65) {
#pragma omp parallel num_threads(size) reduction(+ : threads)
    {
      contend(counts);
      threads++;
    }
  }
#pragma omp target map(counts, threads)
  fork(counts, &threads);
  for (int i = 0; i < 6; i++)
    CHECK(counts[i] == threads);
}
