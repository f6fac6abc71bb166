// The total of a parallel region's reduction stays with the team's first thread, unless others need it.
#include "check.h"

enum { ROWS = 9, COLUMNS = 150 };

int main(void) {
  static int cells[ROWS][COLUMNS], sums[ROWS], spreads[ROWS][COLUMNS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      cells[i][j] = i + j;

#pragma omp target teams distribute num_teams(2)
  for (int i = 0; i < ROWS; i++) {
    int sum = i, most = -1, count = 5;
#pragma omp parallel for reduction(+ : sum) reduction(max : most)
    for (int j = 0; j < COLUMNS; j++) {
      sum += cells[i][j];
      most = cells[i][j] > most ? cells[i][j] : most;
    }
#pragma omp parallel for reduction(+ : sum) num_threads(40)
    for (int j = 0; j < COLUMNS; j++) {
      spreads[i][j] = most - cells[i][j];
      sum++;
    }
#pragma omp parallel
#pragma omp for reduction(+ : count)
    for (int j = 0; j < 70; j++)
      count++;
    if (count == 75) {
#pragma omp parallel for reduction(+ : sum)
      for (int j = 0; j < count; j++)
        sum++;
    }
    sums[i] = sum;
  }

  for (int i = 0; i < ROWS; i++) {
    CHECK(sums[i] == i + i * COLUMNS + COLUMNS * (COLUMNS - 1) / 2 + COLUMNS + 75);
    for (int j = 0; j < COLUMNS; j++)
      CHECK(spreads[i][j] == COLUMNS - 1 - j);
  }
}
