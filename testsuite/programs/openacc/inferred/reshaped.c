// Nests that are split, interchanged, privatised or reduced give what they give in order.
#include "check.h"
#include <string.h>
enum { N = 40, M = 70 };
typedef struct { int a[N][M], b[N][M], x[M], y[N]; } data;
static int at(int row, int column) { return row * M + column; }
static void twice(int *to, const int *from) { *to = 2 * *from; }

// Each body is compiled with its directive and without.
#define BOTH(name, directive, ...)                                                                 \
  static void name(int n, int m, int (*a)[M], int (*b)[M], int *x, int *y) {                       \
    int i, j, t[M], s = 0;                                                                         \
    _Pragma(directive) __VA_ARGS__                                                                 \
  }                                                                                                \
  static void name##_in_order(int n, int m, int (*a)[M], int (*b)[M], int *x, int *y) {            \
    int i, j, t[M], s = 0;                                                                         \
    __VA_ARGS__                                                                                    \
  }

BOTH(split, "acc kernels", for (i = 1; i < n; i++) {
  int k = i - 1;
  y[i] = y[k] + a[i][0];
  b[i][1] = y[k] + k;
})
BOTH(both_products, "acc kernels", for (i = 0; i < n; i++) {
  y[i] = 0;
  for (j = 0; j < m; j++) x[j] += a[i][j] * b[i][0], y[i] += a[i][j];
})
BOTH(sweep, "acc kernels", for (i = 1; i < n; i++) for (j = 0; j < m; j++) a[i][j] += a[i - 1][j] + b[i][j];)
BOTH(skewed, "acc kernels", for (i = 1; i < n; i++) for (j = 0; j < m - 1; j++) a[i][j] += a[i - 1][j + 1];)
BOTH(columns, "acc kernels", for (j = 0; j < m; j++) for (i = 0; i < n; i++) twice(&a[i][j], *b + at(i, j));)
BOTH(row_sums, "acc kernels", for (i = 0; i < n; i++) for (j = 0; j < m; j++) y[i] += a[i][j] * x[j];)
BOTH(total, "acc kernels", for (i = 0; i < n; i++) for (j = 0; j < m; j++) *y += a[i][j];)
BOTH(scratch, "acc kernels", for (i = 0; i < n; i++) {
  t[0] = y[i];
  for (j = 1; j < m; j++) t[j] = t[j - 1] + a[i][j];
  for (j = 0; j < m; j++) b[i][j] = t[m - 1 - j];
})
BOTH(counter_survives, "acc kernels", {
  for (i = 0; i < n; i += 3) y[i] = s = x[i];
  y[1] = i, y[2] = s;
})
BOTH(until, "acc kernels", while (y[0] < 20) for (i = 0; i < n; i++) y[i] += 3;)
BOTH(converge, "acc kernels", for (j = 0; j < m; j++) {
  for (i = 0; i < n; i++) y[i] += j;
  if (y[1] % 2) continue;
  if (y[2] > 30) break;
  for (i = 0; i < n; i++) a[i][0] += y[i];
})
BOTH(switched, "acc kernels", for (j = 0; j < m; j++) {
  for (i = 0; i < n; i++) y[i] += j;
  switch (y[1] % 3) { case 1: continue; }
  x[0]++;
})

static void compare(void tested(int, int, int (*)[M], int (*)[M], int *, int *), __typeof__(tested) serial) {
  static data all[2];
  for (int overlaps = 0; overlaps < 2; overlaps++) {
    for (int k = 0; k < 2; k++) {
      for (unsigned i = 0; i < sizeof(data) / sizeof(int); i++) ((int *)&all[k])[i] = i * 7 % 5;
      data *d = &all[k];
      int (*b)[M] = overlaps ? d->a + 1 : d->b, *y = overlaps ? d->x + 3 : d->y;
#pragma acc data copy(d[0:1]) if (k)
      (k ? tested : serial)(overlaps ? 9 : N - 1, overlaps ? 9 : M - 1, d->a, b, d->x, y);
    }
    CHECK(!memcmp(&all[0], &all[1], sizeof(data)));
  }
}

int main(void) {
#define COMPARE(name) compare(name, name##_in_order)
  COMPARE(split), COMPARE(both_products), COMPARE(sweep), COMPARE(skewed), COMPARE(columns);
  COMPARE(total), COMPARE(scratch), COMPARE(counter_survives), COMPARE(until), COMPARE(row_sums);
  COMPARE(converge), COMPARE(switched);
}
