// The `loop` construct takes the levels that its place leaves it.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"

enum { N = 30 };

int main(void) {
  int hits[N][N] = {0}, rows[N], i;
  long sum = 0, lifted = 0, twice = 0;
#pragma omp target teams loop reduction(+ : sum)
  for (int i = 0; i < N; i++) {
    int row = 0;
#pragma omp loop reduction(+ : row)
    for (int j = 0; j < N; j++)
      hits[i][j]++, row += j;
    rows[i] = row;
    sum += row;
  }
#pragma omp target teams map(lifted)
#pragma omp loop collapse(2) reduction(+ : lifted)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      hits[i][j]++, lifted++;
#pragma omp target teams map(twice) num_teams(3) thread_limit(8)
  for (int round = 0; round < 2; round++) {
#pragma omp loop reduction(+ : twice)
    for (int j = 0; j < N; j++)
      twice++;
  }
#pragma omp target parallel loop lastprivate(i)
  for (i = 0; i < N; i++)
#pragma omp loop bind(thread)
    for (int j = 0; j < N; j++)
      hits[i][j]++;
  CHECK(sum == 435 * N && lifted == N * N && twice == 2 * N && i == N);
  for (int i = 0; i < N * N; i++)
    CHECK(hits[i / N][i % N] == 3 && rows[i / N] == 435);

  // A scalar that is not mapped is still one variable for all the teams.
  int tickets = 0, taken[N] = {0};
#pragma omp target teams distribute parallel for num_teams(4)
  for (int i = 0; i < N; i++) {
    int mine;
#pragma omp atomic capture
    mine = tickets++;
    taken[mine]++;
  }
  for (int i = 0; i < N; i++)
    CHECK(taken[i] == 1 && tickets == 0);
}
