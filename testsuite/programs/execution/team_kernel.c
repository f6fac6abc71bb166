// Sequential code around parallel regions runs once for each team, and its variables are shared.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

enum { ROWS = 19, COLUMNS = 77 };

int main(int argc, char **argv) {
  long sums[ROWS], visits[ROWS] = {0};
  int width = COLUMNS - 1 + argc;
#pragma omp target teams distribute thread_limit(40)
  for (int row = 0; row < ROWS; row++) {
    visits[row]++;
    if (row == 3) {
      sums[row] = -1;
      continue;
    }
    long fixed[COLUMNS], varying[width], sum = row;
#pragma omp parallel for
    for (int column = 0; column < COLUMNS; column++)
      fixed[column] = row * column, varying[column] = 1;
    fixed[0] = 1000;
#pragma omp parallel for reduction(+ : sum) num_threads(35)
    for (int column = 0; column < COLUMNS; column++)
      sum += fixed[COLUMNS - 1 - column] + varying[column];
    sums[row] = sum;
  }
  for (int row = 0; row < ROWS; row++)
    CHECK(visits[row] == 1 && sums[row] == (row == 3 ? -1 : row * 2927 + 1000 + COLUMNS));

  int rounds = 0, total = 0, path = 0, step = 1;
#pragma omp target map(rounds, total, path) thread_limit(8)
  {
    do {
#pragma omp parallel num_threads(3)
#pragma omp atomic
      total += step;
      step *= 2;
    } while (++rounds < 4);
  again:
    switch (path++) {
    case 0:
      goto again;
    case 1:;
      int *made = (int[]){5, 6};
#pragma omp parallel num_threads(2) if (total > 0)
#pragma omp atomic
      total += made[omp_get_thread_num()];
      break;
    default:
      total = -1;
    }
  }
  CHECK(rounds == 4 && total == 45 + 11 && path == 2);
}
