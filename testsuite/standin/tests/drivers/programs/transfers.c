// Data goes to the device and comes back, by every route that needs no kernel.
#include <assert.h>
#include <omp.h>
#include <string.h>

#define N 16

int table[N];
#pragma omp declare target enter(table)

static void arrays_and_variables(void) {
  int a[N];
  for (int i = 0; i < N; i++)
    a[i] = table[i] = i;
#pragma omp target enter data map(to: a)
#pragma omp target update to(table)
  memset(a, 0, sizeof a);
  memset(table, 0, sizeof table);
#pragma omp target update from(table[4:2])
#pragma omp target exit data map(from: a)
  assert(a[N - 1] == N - 1 && table[3] == 0 && table[5] == 5);
}

static void strided(void) {
  static int cube[N][N][N];
  for (int i = 0; i < N * N * N; i++)
    cube[i / N / N][i / N % N][i % N] = i;
#pragma omp target data map(to: cube)
  {
    memset(cube, 0, sizeof cube);
#pragma omp target update from(cube[1:5:2][2:6][3:4])
  }
  assert(cube[3][2][3] == 3 * N * N + 2 * N + 3 && cube[9][7][6] == 9 * N * N + 7 * N + 6);
  assert(cube[2][2][3] == 0 && cube[3][2][7] == 0);
}

static void attached_pointers(void) {
  double values[N] = {1, 2};
  struct { int length; double *values; } list = {N, values};
#pragma omp target data map(tofrom: list, list.values[0:N])
  list.length = values[1] = 0;
  assert(list.length == N && list.values == values && values[1] == 2);
}

static void between_devices(void) {
  int host = omp_get_initial_device(), last = omp_get_num_devices() - 1, in = 42, out = 0;
  void *first = omp_target_alloc(sizeof in, 0), *second = omp_target_alloc(sizeof in, last);
  assert(omp_target_memcpy(first, &in, sizeof in, 0, 0, 0, host) == 0);
  assert(omp_target_memcpy(second, first, sizeof in, 0, 0, last, 0) == 0);
  assert(omp_target_memcpy(&out, second, sizeof in, 0, 0, host, last) == 0);
  omp_target_free(first, 0);
  omp_target_free(second, last);
  assert(out == 42);
}

static void deferred(void) {
  int a[N] = {7};
#pragma omp target enter data map(to: a) nowait depend(out: a)
#pragma omp task shared(a) depend(inout: a)
  a[0] = 0;
#pragma omp target exit data map(from: a) nowait depend(inout: a)
#pragma omp taskwait
  assert(a[0] == 7);
}

int main(void) {
  assert(omp_get_num_devices() == 2);
  arrays_and_variables();
  strided();
  attached_pointers();
  between_devices();
  deferred();
}
