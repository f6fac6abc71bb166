// Sections with lower bounds, several dimensions, no length, and run-time sizes.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

static int calls;
static int once(int value) { return calls++, value; }

static void double_rows(int rows, int columns, double grid[rows][columns]) {
#pragma omp target map(grid[1 : rows - 1][ : ])
  for (int r = 1; r < rows; r++)
    for (int c = 0; c < columns; c++)
      grid[r][c] *= 2;
}

int main(int argc, char **argv) {
  int device = omp_get_default_device(), data[10] = {0}, *p = data, none = argc - 1, good = 0;

#pragma omp target map(p[once(6) : once(2)])
  p[7] = 1;
  CHECK(data[7] == 1 && calls == 2);

#pragma omp target map(to : p[0 : 2]) map(from : p[8 : 2])
  p[8] = p[9] = p[0] + 2, p[1] = 5;
  CHECK(data[9] == 2 && data[1] == 0 && data[7] == 1);

  // Outside a compute construct, separate sections are separate mappings.
#pragma omp target enter data map(to : data[0 : 2], data[8 : 2])
  CHECK(!omp_target_is_present(data + 4, device));
#pragma omp target exit data map(release : data[0 : 2])
  CHECK(omp_target_is_present(data + 8, device) && !omp_target_is_present(data, device));
#pragma omp target
  p[8] = 3;
#pragma omp target exit data map(from : data[8 : 2])
  CHECK(data[8] == 3);

  // A zero-length section maps nothing, and finds what is there.
#pragma omp target data map(p[ : none])
  CHECK(!omp_target_is_present(p, device));
  struct { int *member; } holder = {data + 1};
#pragma omp target data map(to : data)
#pragma omp target map(p[ : none], holder, holder.member[ : 0]) map(from : good)
  good = p == data && holder.member == data + 1;
  CHECK(good && holder.member == data + 1);

  int rows = argc + 2, columns = argc + 3;
  double grid[rows][columns];
#pragma omp target
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < sizeof grid[0] / sizeof(double); c++)
      grid[r][c] = 10 * r + c;
  double_rows(rows, columns, grid);
  CHECK(grid[0][3] == 3 && grid[2][3] == 46);

#pragma omp target map(grid[1][1 : 2])
  grid[1][2] = -grid[1][1];
  CHECK(grid[1][2] == -22);

  // A section of pointers, and a section of each one's data.
  int a[3] = {1, 2, 3}, b[3] = {4, 5, 6}, *table[3] = {NULL, a, b}, **t = table;
#pragma omp target map(to : t[1 : 2][0 : 3]) map(from : good)
  good = t[1][2] + t[2][0], t[2][0] = 0;
  CHECK(good == 7 && b[0] == 4);
#pragma omp target map(table[1 : 2][1 : 2])
  table[1][1] = table[2][2];
  CHECK(a[1] == 6 && table[1] == a);
}
