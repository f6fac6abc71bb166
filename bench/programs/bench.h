// What the benchmarks share. One source has four builds: OpenMP offloading; OpenACC; with -DTUNED,
// host OpenMP as an expert would write it; and, under nvcc, its twin with the kernels of
// ../cuda. Each checks its result, and prints `time NAME SECONDS` for what it measures.
#pragma once
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#if defined _OPENACC
#define DIRECTIVE(offload, tuned, openacc) PRAGMA(openacc)
#elif defined TUNED
#define DIRECTIVE(offload, tuned, openacc) PRAGMA(tuned)
#else
#define DIRECTIVE(offload, tuned, openacc) PRAGMA(offload)
#endif

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition);  \
      exit(1);                                                                 \
    }                                                                          \
  } while (0)

#define ARRAY(type, count) ((type *)calloc(count, sizeof(type)))
// Yields the pointer that kernels should use.
#define SEND(array, count) ((__typeof__(&*array))send(array, (count) * sizeof *array))
#define FETCH(array, sent, count) fetch(array, sent, (count) * sizeof *array)

#ifdef __CUDACC__
#include "../cuda/common.cuh"
#else
static inline void *send(void *host, size_t bytes) {
  char *data = (char *)host;
  DIRECTIVE(omp target enter data map(to : data[0:bytes]), , acc enter data copyin(data[0:bytes]))
  return host;
}

static inline void fetch(void *host, void *sent, size_t bytes) {
  char *data = (char *)host;
  DIRECTIVE(omp target update from(data[0:bytes]), , acc update self(data[0:bytes]))
}
#endif

// A GPU needs larger problems than a few cores do.
static inline int size(int small, int large) { return getenv("BENCH_LARGE") ? large : small; }

static inline int is_near(double value, double expected) {
  return fabs(value - expected) <= 1e-9 * fabs(expected);
}

// Scatters the integers, the same way in every build.
#ifdef __CUDACC__
__host__ __device__
#endif
static inline unsigned scrambled(unsigned value) {
  value = (value ^ value >> 16) * 0x45d9f3bu;
  value = (value ^ value >> 16) * 0x45d9f3bu;
  return value ^ value >> 16;
}

// On a busy machine, BENCH_CPU_TIME and a run pinned to one core give steadier figures.
static inline double now(void) {
  static int is_cpu_time = -1;
  if (is_cpu_time < 0)
    is_cpu_time = getenv("BENCH_CPU_TIME") != NULL;
  struct timespec time;
  clock_gettime(is_cpu_time ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline int ascending(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

enum { MOST_SAMPLES = 2001 };

// Prints the median time of a statement. It runs once unmeasured, and then for a fifth of a second,
// so it must give the same result however often it runs. With BENCH_ONCE it only runs, for the
// simulator to count.
#define MEASURE(name, ...)                                                     \
  do {                                                                         \
    double samples[MOST_SAMPLES], total = 0;                                   \
    int taken = -1, wanted = getenv("BENCH_ONCE") ? 0 : MOST_SAMPLES;          \
    for (; taken < wanted && total < 0.2; taken++) {                           \
      double start = now();                                                    \
      __VA_ARGS__;                                                             \
      if (taken >= 0)                                                          \
        total += samples[taken] = now() - start;                               \
    }                                                                          \
    qsort(samples, taken, sizeof *samples, ascending);                         \
    if (taken > 0)                                                             \
      printf("time %s %.4g\n", name, samples[taken / 2]);                      \
  } while (0)
