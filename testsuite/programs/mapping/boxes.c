// A section with gaps in a `map` or a `reduction` clause stands for exactly its elements.
#include "check.h"

struct grid {
  int tag, cells[4][6];
};

static int is_inside(int i, int j) { return i >= 1 && i < 3 && j >= 2 && j < 5; }

int main(int count, char **arguments) {
  int a[4][6], columns = count + 2;
  for (int i = 0; i < 24; i++) a[i / 6][i % 6] = -1;

#pragma omp target teams distribute parallel for map(from: a[1:2][2:columns])
  for (int i = 1; i < 3; i++)
    for (int j = 2; j < 5; j++) a[i][j] = 1;
  for (int i = 0; i < 24; i++) CHECK(a[i / 6][i % 6] == (is_inside(i / 6, i % 6) ? 1 : -1));

#pragma omp target teams distribute parallel for reduction(+: a[1:2][2:columns])
  for (int i = 0; i < 600; i++) a[1 + i % 2][2 + i % 3] += 1;
#pragma omp parallel for reduction(+: a[1:2][2:columns])
  for (int i = 0; i < 60; i++) a[1 + i % 2][2 + i % 3] += 1;
  for (int i = 0; i < 24; i++) CHECK(a[i / 6][i % 6] == (is_inside(i / 6, i % 6) ? 111 : -1));

  // Columns that interleave come and go on their own.
#pragma omp target enter data map(to: a[0:4][0:1])
#pragma omp target enter data map(alloc: a[0:4][1:1])
#pragma omp target map(present, alloc: a[0:4][1:1])
  for (int i = 0; i < 4; i++) a[i][1] = i;
#pragma omp target exit data map(from: a[0:4][0:1])
#pragma omp target exit data map(from: a[0:4][1:1])
  for (int i = 0; i < 4; i++) CHECK(a[i][0] == -1 && a[i][1] == i);

  // What lies between a member's rows moves with the record.
  struct grid g = {7, {[1][5] = 15}};
#pragma omp target map(to: g) map(from: g.cells[1:2][2:columns])
  for (int i = 1; i < 3; i++)
    for (int j = 2; j < 5; j++) g.cells[i][j] = g.tag + g.cells[1][5];
  for (int i = 0; i < 24; i++)
    CHECK(g.cells[i / 6][i % 6] == (is_inside(i / 6, i % 6) ? 22 : i == 11 ? 15 : 0));
}
