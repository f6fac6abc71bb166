// The iterator modifier, in maps, motion clauses and mappers.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

typedef struct { int count, *lengths, **rows; } ragged;
#pragma omp declare mapper(ragged r) map(r, r.lengths[ : r.count]) \
    map(iterator(i = 0 : r.count), tofrom : r.rows[i][ : r.lengths[i]])

int main(void) {
  int device = omp_get_default_device(), n = 4, lengths[4] = {1, 2, 3, 4}, *storage[4], sum = 0;
  int **rows = storage;
  for (int i = 0; i < n; i++)
    rows[i] = calloc(lengths[i], sizeof(int)), rows[i][i] = i + 1;

#pragma omp target map(iterator(i = 0 : n), to : rows[i][ : lengths[i]]) map(sum)
  for (int i = 0; i < n; i++)
    sum += rows[i][i], rows[i][i] = 0;
  CHECK(sum == 10 && rows[3][3] == 4 && rows[3] == storage[3]);

  // The exit finds the same items as the entry, though the bound has changed.
#pragma omp target data map(storage) map(iterator(int i = n - 1 : 0 : -2), tofrom : storage[i][ : i + 1])
  {
    CHECK(omp_target_is_present(rows[1], device) && !omp_target_is_present(rows[2], device));
#pragma omp target
    storage[1][0] = storage[3][0] = 7;
#pragma omp target update from(iterator(i = 1 : 2) : storage[i][0])
    CHECK(rows[1][0] == 7 && rows[3][0] == 0);
    n = 0;
  }
  CHECK(rows[3][0] == 7 && !omp_target_is_present(rows[3], device));

  int grid[3][4] = {0};
#pragma omp target map(iterator(r = 0 : 3, c = 0 : 4 : 3), from : grid[r][c])
  for (int i = 0; i < 12; i++)
    grid[i / 4][i % 4] = 1;
  CHECK(grid[0][0] && grid[2][3] && !grid[1][1] && !grid[2][2]);

  ragged r = {4, lengths, rows};
#pragma omp target data map(r)
  {
#pragma omp target
    for (int i = 0; i < r.count; i++)
      r.rows[i][r.lengths[i] - 1] = -i;
    CHECK(rows[2][2] == 3);
  }
  CHECK(rows[2][2] == -2 && r.rows == rows && rows[2] == storage[2]);
}
