#include "twins.h"
#include <omp.h>

struct grid { int n; double *values; };

int factor = 1;
#pragma omp declare target enter(factor)

static void member(void) {
  struct grid grid = {N, calloc(N, sizeof(double))};
#pragma omp target map(grid) EITHER(, map(grid.values[0:N]))
  grid.values[1] = 1; // member: the device writes `grid.values` through a host pointer
  free(grid.values);
}

static void section(void) {
  double *a = calloc(N, sizeof *a);
#pragma omp target teams distribute parallel for map(a[EITHER(1, 0):N - 1])
  for (int i = 0; i < N - 1; i++)
    a[i] = i; // section: the device writes `a` outside its mapped section
  free(a);
}

static void unmapped(void) {
  double a[N] = {0}, *p = a, *kept;
#pragma omp target enter data map(to: a) if(EITHER(0, 1))
#pragma omp target data map(to: a) use_device_ptr(p)
  kept = p;
  double first;
#pragma omp target is_device_ptr(kept) map(from: first)
  first = kept[0]; // unmapped: the device reads `kept` after it was unmapped
#pragma omp target exit data map(release: a)
}

static void freed(void) {
  int *p = omp_target_alloc(N * sizeof *p, 0);
  EITHER(omp_target_free(p, 0), );
#pragma omp target is_device_ptr(p)
  p[3] = 1; // freed: the device writes `p` after it was freed
  omp_target_free(p, 0);
}

static void unwritten(void) {
  double a[N] = {0};
#pragma omp target teams distribute parallel for map(EITHER(from, tofrom): a)
  for (int i = 0; i < N; i++)
    a[i] += 1; // unwritten: the device reads `a`, which nothing has written
}

static void spilled(void) {
  double a[N] = {0};
#pragma omp target map(EITHER(from, tofrom): a)
  a[0] = 1;
  sink = a[0] + a[1]; // spilled: the host reads `a`, which came from the device unwritten
}

static void old_input(void) {
  double a[N] = {0}, b;
#pragma omp target data map(to: a)
  {
    memset(a, 1, sizeof a);
#pragma omp target update to(a[0:EITHER(5, 6)])
#pragma omp target map(from: b)
    b = a[5]; // old_input: the device reads `a`, which the host has since changed
  }
}

static void old_global(void) {
  int seen;
  factor = 2;
#pragma omp target update to(factor) if(EITHER(0, 1))
#pragma omp target map(from: seen)
  seen = factor; // old_global: the device reads `factor`, which the host has since changed
}

static void old_output(void) {
  double a[N] = {0};
#pragma omp target data map(a)
  {
#pragma omp target
    a[6] = 1;
#pragma omp target update from(a[EITHER(1, 0):N / 2:2])
    sink = a[6]; // old_output: the host reads `a`, which the device has since changed
  }
}

static void lost(void) {
  double *a = calloc(N, sizeof *a);
#pragma omp target map(EITHER(to, tofrom): a[0:N])
  a[7] = 1;
  sink = a[7]; // lost: the host reads `a`, which the device has since changed
  free(a);
}

static void no_reduction(void) {
  long sum = 0;
#pragma omp target teams distribute parallel for EITHER(, reduction(+: sum))
  for (int i = 0; i < N; i++)
    sum += i; // no_reduction: the device's threads race on `sum`
}

static void no_private(void) {
  double a[N];
#pragma omp target teams distribute map(from: a)
  for (int row = 0; row < N / 10; row++) {
    double square;
#pragma omp parallel for EITHER(, private(square))
    for (int i = 0; i < 10; i++) {
      square = i * i; // no_private: the device's threads race on `square`
      a[10 * row + i] = square;
    }
  }
}

static void no_atomic(void) {
  int bins[7] = {0};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++) {
    EITHER(, _Pragma("omp atomic"))
    bins[i % 7]++; // no_atomic: the device's threads race on `bins`
  }
}

static void no_barrier(void) {
  char a[N] = {0}, b[N];
#pragma omp target parallel map(from: b) num_threads(40)
  {
#pragma omp for EITHER(nowait, )
    for (int i = 0; i < N; i++)
      a[i] = 1; // no_barrier: the device's threads race on `a`
#pragma omp for
    for (int i = 0; i < N; i++)
      b[i] = a[N - 1 - i];
  }
}

static void two_locks(void) {
  int total = 0;
#pragma omp target parallel for map(total)
  for (int i = 0; i < N; i++) {
#pragma omp critical(one)
    total++; // two_locks: the device's threads race on `total`
#ifdef WRONG
#pragma omp critical(other)
#else
#pragma omp critical(one)
#endif
    total--;
  }
}

// Memory that the device changed and dropped is used again, and libraries write it unseen.
static void scratch(void) {
  for (int round = 0; round < 3; round++) {
    double local[N] = {0}, *heap = calloc(N, sizeof *heap);
    sink = local[1] + heap[1];
#pragma omp target map(to: local) map(alloc: heap[0:N])
    local[1] = heap[1] = 1;
    free(heap);
  }
}

// One thread hands data to the others through a flag.
static void handover(void) {
  int ready = 0, data = 0, seen[64];
#pragma omp target parallel num_threads(64) map(to: ready, data) map(from: seen)
  {
    if (omp_get_thread_num() == 0) {
      data = 42;
#pragma omp atomic write release
      ready = 1;
    }
    for (int is_ready = 0; !is_ready;) {
#pragma omp atomic read acquire
      is_ready = ready;
    }
    seen[omp_get_thread_num()] = data;
  }
}

// A kernel points the device's record at the device's data. The host's pointer is still right.
static void attached_by_hand(void) {
  double values[N] = {0};
  struct grid grid = {N, values};
#pragma omp target data map(to: grid, values)
  {
#pragma omp target
    grid.values = values;
    sink = grid.values[0];
  }
  sink = grid.values[1];
}

// Each device has an instance that is none of the host's business.
int per_device = 1;
#pragma omp declare target local(per_device)

static void device_local(void) {
  int seen;
  per_device = 2;
#pragma omp target map(from: seen)
  seen = per_device++;
  if (seen != 1 || per_device != 2) abort();
}

int main(int count, char **arguments) {
  RUN(member); RUN(section); RUN(unmapped); RUN(freed); RUN(unwritten); RUN(spilled);
  RUN(old_input); RUN(old_global); RUN(old_output); RUN(lost);
  RUN(no_reduction); RUN(no_private); RUN(no_atomic); RUN(no_barrier); RUN(two_locks);
  RUN(scratch); RUN(handover); RUN(attached_by_hand); RUN(device_local);
}
