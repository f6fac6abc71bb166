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

// The kernel gives each thread its own `j`, which the source does not.
static void shared_counter(void) {
  int a[N][4], j;
#pragma omp target teams distribute parallel for map(from: a) EITHER(, private(j))
  for (int i = 0; i < N; i++)
    for (j = 0; j < 4; j++) // shared_counter: the device's threads race on `j`
      a[i][j] = i;
}

static void shared_by_teams(void) {
  int a[8][40], row = 0;
#pragma omp target teams distribute num_teams(4) map(from: a) EITHER(, private(row))
  for (int i = 0; i < 8; i++) {
    row = 2 * i; // shared_by_teams: the device's threads race on `row`
#pragma omp parallel for
    for (int j = 0; j < 40; j++)
      a[i][j] = row;
  }
}

static void undone(void) {
  double a[N] = {0};
#pragma omp target data map(a)
  {
    a[3] = 1;
#pragma omp target update to(a) if(EITHER(0, 1))
  }
  sink = a[3]; // undone: the host reads `a`, whose change an older copy from the device has undone
}

// Garbage may be copied, by any way, as long as nothing computes with it.
static void padding(void) {
  struct pair { double x, y; } in[65], out[65];
  double first[65], second[65], copy[65], sum = 0;
#pragma omp target data map(alloc: in, out, first) map(from: second)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 64; i++)
      in[i] = (struct pair){1, 2};
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 65; i++)
      out[i] = in[i]; // padding: the device reads `in`, which nothing has written
#pragma omp target teams num_teams(1)
    {
      double tile[65];
#pragma omp parallel for
      for (int i = 0; i < 65; i++) {
        double kept = i % 2 ? out[i].x : out[i].y;
        tile[i] = kept;
      }
#pragma omp parallel for
      for (int i = 0; i < 65; i++)
        first[i] = tile[i];
    }
#pragma omp target
    memcpy(second + 64, first + 64, sizeof(double)), memcpy(second, first, 64 * sizeof(double));
  }
  for (int i = 0; i < 65; i++)
    copy[i] = second[i];
  for (int i = 0; i < EITHER(65, 64); i++)
    sum += copy[i];
  sink = sum;
}

static void copied_garbage(void) {
  int a[N] = {0}, b[N], sum = 0;
#pragma omp target data map(EITHER(alloc, to): a) map(alloc: b)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
      b[i] = a[i]; // copied_garbage: the device reads `a`, which nothing has written
#pragma omp target teams distribute parallel for reduction(+: sum)
    for (int i = 0; i < N; i++) {
      int fetched = b[i];
      if (i > 0) sum += fetched;
    }
  }
}

static void freed_early(void) {
  double *a = calloc(N, sizeof *a);
#pragma omp target enter data map(to: a[0:N])
#pragma omp target exit data map(delete: a[0:N]) if(EITHER(0, 1))
  free(a); // freed_early: the host frees `a`, which is still mapped
}

static void grown(void) {
  double *a = calloc(N, sizeof *a);
#pragma omp target enter data map(to: a[0:N])
#pragma omp target exit data map(from: a[0:N]) if(EITHER(0, 1))
  a = realloc(a, 2 * N * sizeof *a); // grown: the host frees `a`, which is still mapped
  free(a);
}

static void out_of_scope(void) {
  {
    double a[N] = {0};
#pragma omp target enter data map(to: a) // out_of_scope: the scope of `a` ends while it is still mapped
#pragma omp target exit data map(delete: a) if(EITHER(0, 1))
  }
}

static void variable_length(void) {
  for (int n = 1; n < 3; n++) {
    double a[n * N];
#pragma omp target enter data map(alloc: a) // variable_length: the scope of `a` ends while
#pragma omp target exit data map(delete: a) if(EITHER(0, 1))
  }
}

static void early_read(void) {
  double a[N] = {0}, b[N] = {0};
#pragma omp target map(a, b) nowait
  a[1] = b[1] + 1;
  sink = b[1];
  EITHER(, _Pragma("omp taskwait"))
  sink = a[1]; // early_read: the host reads `a` while the device may still be copying it
#pragma omp taskwait
}

static void early_write(void) {
  double a[N] = {0}, b;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp target map(to: a) map(from: b) nowait depend(in: a)
    b = a[1];
    EITHER(, _Pragma("omp task depend(out: a)"))
    a[1] = 1; // early_write: the host writes `a` while the device may still be copying it
  }
}

static void early_update(void) {
  double a[N] = {0};
#pragma omp target data map(a)
  {
#pragma omp target nowait depend(out: a)
    a[1] = 1;
#pragma omp target update from(a) EITHER(, depend(in: a)) // early_update: the host copies `a` while
#pragma omp taskwait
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
  RUN(shared_counter); RUN(shared_by_teams); RUN(undone); RUN(padding); RUN(copied_garbage);
  RUN(freed_early); RUN(grown); RUN(out_of_scope); RUN(variable_length);
  RUN(early_read); RUN(early_write); RUN(early_update);
  RUN(scratch); RUN(handover); RUN(attached_by_hand); RUN(device_local);
}
