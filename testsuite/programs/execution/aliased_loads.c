// A load may be taken for read-only, or moved past a store, only if no other name leads to its bytes.
#include "check.h"

enum { N = 96 };
double table[N + 1], other[N];
struct view {
  double *data;
  double own[N];
};

#pragma omp declare target
double state[N];
static void raise_state(int i) { state[i] += 1; }
static void store_through(struct view *view, int i) { view->data[i] = 7; }
#pragma omp end declare target

static void pointer_to_global(double *p) {
#pragma omp target teams distribute parallel for map(table, other)
  for (int i = 0; i < N; i++) {
    double before = table[i];
    p[i] = before + 1;
    other[i] = table[i] - before;
  }
}

static void based_on_restrict(double *restrict p) {
  double *q = p + 1;
#pragma acc parallel loop copy(p[0:N + 1], other)
  for (int i = 0; i < N; i++) {
    double before = p[i + 1];
    q[i] = before + 2;
    other[i] = p[i + 1] - before;
  }
}

static void chosen_in_kernel(int which) {
  double local[N] = {0};
#pragma omp target teams distribute parallel for map(table, other)
  for (int i = 0; i < N; i++) {
    double before = table[i], *p = which ? table : local;
    p[i] = before + 3;
    other[i] = table[i] - before;
  }
}

static void in_callees(void) {
#pragma omp target teams distribute parallel for map(other)
  for (int i = 0; i < N; i++) {
    double before = state[i];
    raise_state(i);
    other[i] = 4 * (state[i] - before);
  }
}

static void member_points_at_sibling(void) {
  struct view view = {view.own, {0}};
#pragma omp target teams distribute parallel for map(view, view.data[0:N], other)
  for (int i = 0; i < N; i++) {
    double before = view.own[i];
    store_through(&view, i);
    other[i] = view.own[i] - before;
  }
}

static void as_bytes(double *values, unsigned char *bytes) {
#pragma omp target teams distribute parallel for map(values[0:N], other)
  for (int i = 0; i < N; i++) {
    double before = values[i];
    bytes[8 * i + 7] ^= 0x80;
    other[i] = before == -values[i] ? 8 : 0;
  }
}

// The lowering of a clause, and no statement, writes the copy.
static void copied_for_each_thread(void) {
  double seed[2] = {4, 5};
#pragma omp target teams map(other)
#pragma omp distribute parallel for firstprivate(seed)
  for (int i = 0; i < N; i++)
    other[i] = seed[i % 2] + seed[1 - i % 2];
}

// Each inner loop has a test of its own, and none compares `first` with `last`.
static void tested_in_pairs(double *first, double *second, double *third, double *last, int n) {
#pragma acc parallel loop copy(first[0:N], second[0:N + 1], third[0:N])
  for (int row = 0; row < 2; row++) {
    for (int i = 0; i < n; i++)
      first[row * n + i] = second[row * n + i + 1] + 10;
    for (int i = 0; i < n; i++)
      third[row * n + i] = last[row * n + n - 1 - i];
  }
}

static void all_are(double expected) {
  for (int i = 0; i < N; i++)
    CHECK(other[i] == expected);
}

int main(void) {
  pointer_to_global(table), all_are(1);
  based_on_restrict(table), all_are(2);
  chosen_in_kernel(1), all_are(3);
  in_callees(), all_are(4);
  member_points_at_sibling(), all_are(7);
  as_bytes(table, (unsigned char *)table), all_are(8);
  copied_for_each_thread(), all_are(9);
  double zeros[N + 1] = {0};
  tested_in_pairs(table, zeros, other, table, N / 2), all_are(10);
}
