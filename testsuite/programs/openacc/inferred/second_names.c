// `kernels` gives the serial result where one piece of storage has two names.
#include "check.h"
enum { N = 3000 };
static int a[N + 1], *kept;

static void based_on_restrict(int *restrict p, int n) {
  int *next = p + 1;
#pragma acc kernels copy(p[0 : n + 1])
  for (int i = 0; i < n; i++) next[i] = p[i] + 1;
}

static void through_memory(int *restrict p, int n) {
  kept = p + 1;
  int *next = kept;
#pragma acc kernels copy(p[0 : n + 1])
  for (int i = 0; i < n; i++) next[i] = p[i] + 2;
}

static void restrict_for_one_iteration(int *p, int n) {
#pragma acc kernels copy(p[0 : n + 1])
  for (int i = 0; i < n; i++) {
    int *restrict to = p + i + 1, *restrict from = p + i;
    *to = *from + 3;
  }
}

static void add(int n, int *to, const int *from) {
#pragma acc kernels
  for (int i = 0; i < n; i++) to[i] = from[i] + 4;
}

struct holder { int *cells; };
static void add_member(int n, int *to, struct holder box) {
#pragma acc kernels
  for (int i = 0; i < n; i++) to[i] = box.cells[i] + 5;
}

// The loop's own bound is among what it writes.
static void clear(int *p, const int *count) {
#pragma acc kernels
  for (int i = 0; i < *count; i++) p[i] = 0;
}

int main(void) {
  based_on_restrict(a, N);
  CHECK(a[N] == N);
  through_memory(a, N);
  CHECK(a[N] == 2 * N);
  restrict_for_one_iteration(a, N);
  CHECK(a[N] == 3 * N);
#pragma acc data copy(a)
  add(N, a + 1, a);
  CHECK(a[N] == 4 * N);
#pragma acc data copy(a)
  add(N + 1, a, a);
  CHECK(a[0] == 4 && a[N] == 4 * N + 4);
  a[100] = N;
#pragma acc data copy(a)
  clear(a, &a[100]);
  CHECK(a[100] == 0 && a[101] == 4 * 101 + 4);
#pragma acc data copy(a)
  add_member(N, a + 1, (struct holder){a});
  CHECK(a[N] == 5 * N);
}
