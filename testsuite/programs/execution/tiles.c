// Loops that `cpu` runs in tiles, and some that it must not. Each is compared with the same loop on the host.
// devices: cpu
// env: FERRY_CPU_THREADS=2
#include "check.h"
#include <string.h>

enum { ROWS = 19, COLUMNS = 2311 };
static double grid[ROWS][COLUMNS], results[2][ROWS][COLUMNS];
static int depths[COLUMNS];

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define COMPARE(clauses, ...)                                                         \
  do {                                                                                \
    memset(results, 0, sizeof results);                                               \
    double(*out)[COLUMNS] = results[0];                                               \
    PRAGMA(omp target teams distribute parallel for map(out[0:ROWS]) clauses)         \
    __VA_ARGS__                                                                       \
    out = results[1];                                                                 \
    __VA_ARGS__                                                                       \
    CHECK(memcmp(results[0], results[1], sizeof results[0]) == 0);                    \
  } while (0)

static void compare(int rows, int columns) {
  // Scalars that pass from step to step, and subscripts that follow from the loop's variable.
  COMPARE(, for (int j = 1; j < columns; j++) {
    int left = j - 1, last = rows - 1;
    double sum = grid[0][left], *own = &out[0][j];
    _Bool is_odd = 0;
    for (int k = 1; k <= last; k++) {
      double step = grid[k][j] - grid[k][left];
      sum += step;
      is_odd ^= step > 2;
      out[k][j] = sum;
    }
    for (int k = last - 1; k > 0; k--)
      out[k][j] -= 2 * out[k + 1][j];
    *own = is_odd ? sum : -sum;
  });

  // Two inner loops, one inside the other, under a loop that falls.
  int k, m;
  double sum;
  COMPARE(private(k, m, sum), for (long j = columns - 1; j >= 0; j -= 2) {
    sum = 0;
    for (k = 0; k < rows; k++) {
      for (m = 0; m < rows; m += 3)
        sum += grid[k][j] * grid[m][j];
      out[k][j] = sum + m;
    }
    out[0][j] += k;
  });

  COMPARE(collapse(2), for (int i = 0; i < 3; i++) for (int j = 0; j < columns; j++) {
    double product = 0;
    for (int k = 0; k < rows; k++)
      product += grid[i][k] * grid[k][j];
    out[i][j] = product;
  });

  // The lanes differ in how far they go.
  COMPARE(private(k), for (int j = 0; j < columns; j++) {
    for (k = 0; k < rows; k++)
      out[k][j] = grid[k][j];
    for (k = 0; k < depths[j]; k++)
      out[k][j] += 1;
    out[0][j] = k;
  });
  COMPARE(, for (int j = 0; j < columns; j++) {
    int end = j % rows;
    for (int k = 0; k < end; k++)
      out[k][j] = grid[k][j];
    for (int k = 0; k < rows; k++) {
      out[k][j] += 1;
      k += grid[k][j] > 4;
    }
  });
}

// A thread has one copy of a private section, which its iterations can use only in turn.
static void use_scratch(int rows, int first, double *scratch) {
  double(*out)[COLUMNS] = results[0];
#pragma acc parallel loop gang vector private(scratch[0:ROWS]) copy(out[0:2])
  for (int j = 0; j < COLUMNS; j++) {
    for (int k = 0; k < rows; k++)
      scratch[k] = grid[k][j];
    out[0][j] = scratch[depths[j]];
  }
#pragma acc parallel loop gang vector private(scratch[0:2]) copy(out[0:2])
  for (int j = 0; j < COLUMNS; j++) {
    scratch[first] = grid[0][j];
    scratch[first + 1] = grid[1][j];
    out[1][j] = scratch[depths[j] & 1];
  }
  for (int j = 0; j < COLUMNS; j++)
    CHECK(out[0][j] == grid[depths[j]][j] && out[1][j] == grid[depths[j] & 1][j]);
}

int main(void) {
  for (int j = 0; j < COLUMNS; j++) {
    depths[j] = j * 7 % ROWS;
    for (int k = 0; k < ROWS; k++)
      grid[k][j] = (j * 31 + k * 17) % 7;
  }
  compare(ROWS, COLUMNS);
  compare(2, 130);
  use_scratch(ROWS, 0, results[1][0]);
}
