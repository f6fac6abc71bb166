// Rectangular, triangular and imperfect nests, and the values that they leave.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <string.h>

enum { N = 23 };
static int hits[N][N];

static int each_once(int (*is_inside)(int, int)) {
  int is_right = 1;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      is_right &= hits[i][j] == is_inside(i, j);
  memset(hits, 0, sizeof hits);
  return is_right;
}
static int even_column(int i, int j) { return j % 2 == 0; }
static int lower(int i, int j) { return j < i; }
static int all(int i, int j) { return 1; }

int main(void) {
  int i, j, last = 0;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(i, j, last)
  for (i = 0; i < N; i++)
    for (j = N - 1; j >= 0; j -= 2)
      hits[i][j]++, last = 100 * i + j;
  CHECK(each_once(even_column) && i == N && j == -2 && last == 2200);

#pragma omp target teams distribute parallel for collapse(2) lastprivate(last)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < i; j++)
      hits[i][j]++, last = 100 * i + j;
  CHECK(each_once(lower) && last == 2221);

#pragma omp target parallel for collapse(2) num_threads(5)
  for (int i = 0; i < N; i++) {
    int *row = hits[i];
    for (int j = 0; j < N; j++) {
      if (j % 2)
        continue;
      row[j]++;
    }
  }
  CHECK(each_once(even_column));

#pragma omp target teams distribute parallel for collapse(2)
#pragma omp tile sizes(4, 5)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      hits[i][j]++;
  CHECK(each_once(all));

  int order[6], count = 0;
#pragma omp target map(count)
#pragma omp tile sizes(2, 2)
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 3; j++)
      order[count++] = 10 * i + j;
  CHECK(!memcmp(order, (int[]){0, 1, 10, 11, 2, 12}, sizeof order));

#pragma omp target parallel for
#pragma omp unroll partial(4)
  for (int i = 0; i < N; i++) {
#pragma omp unroll full
    for (int j = 0; j < N; j++)
      hits[i][j]++;
  }
  CHECK(each_once(all));
}
