// Strided updates with run-time bounds, through members and pointers, and of shaped pointers.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

enum { ROWS = 6, COLUMNS = 7, CELLS = ROWS * COLUMNS };
struct field { int before, cells[ROWS][COLUMNS], *flat; };

// Clears the cells, and returns whether just the given rows and columns held the device's 1.
static int moved(int *cells, int row, int rows, int row_step, int column, int columns, int step) {
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++)
      cells[(row + r * row_step) * COLUMNS + column + c * step]--;
  for (int i = 0; i < CELLS; i++)
    if (cells[i])
      return 0;
  return 1;
}

int main(int argc, char **argv) {
  int flat[CELLS] = {0}, one = argc, two = argc + 1, rows = ROWS, columns = COLUMNS;
  struct field f = {.flat = flat}, *p = &f;
  int *cells = &f.cells[0][0], (*varying)[columns] = (void *)flat;

#pragma omp target data map(to : f, f.flat[ : CELLS])
  {
#pragma omp target
    for (int i = 0; i < CELLS; i++)
      f.cells[i / COLUMNS][i % COLUMNS] = f.flat[i] = 1;

#pragma omp target update from(p->cells[one : two : two][two : 2 : 3])
    CHECK(moved(cells, 1, 2, 2, 2, 2, 3));
#pragma omp target update from(f.cells[ : ][3])
    CHECK(moved(cells, 0, ROWS, 1, 3, 1, 1));
#pragma omp target update from(f.cells[2 : 3][one : two])
    CHECK(moved(cells, 2, 3, 1, 1, 2, 1));
#pragma omp target update from(f.cells[1 : 2 : 3])
    CHECK(moved(cells, 1, 2, 3, 0, COLUMNS, 1));
#pragma omp target update from(f.cells[0 : one - 1 : 2][0 : 2 : 2])
    CHECK(moved(cells, 0, 0, 1, 0, 0, 1));
#pragma omp target update from(p->flat[two : 4 : COLUMNS])
    CHECK(moved(flat, 0, 4, 1, 2, 1, 1));
#pragma omp target update from(varying[1 : 3 : 2][0 : 3 : two])
    CHECK(moved(flat, 1, 3, 2, 0, 3, 2));
#pragma omp target update from((([rows][columns])f.flat)[0 : rows][one])
    CHECK(moved(flat, 0, ROWS, 1, 1, 1, 1));
#pragma omp target update from(([two][columns])cells)
    CHECK(moved(cells, 0, 2, 1, 0, COLUMNS, 1));

#pragma omp target update to(f.cells[0 : 3 : 2][0 : 4 : 2])
#pragma omp target update from(f)
    CHECK(f.cells[4][6] == 0 && f.cells[4][5] == 1 && f.cells[5][6] == 1 && f.flat == flat);
  }
}
