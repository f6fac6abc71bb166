// Gangs, workers and vector lanes in each arrangement, and reductions that span them.
#include "check.h"

enum { N = 21 };

#pragma acc routine vector
static long row_sum(const int *row) {
  long sum = 0;
#pragma acc loop vector reduction(+ : sum)
  for (int j = 0; j < N; j++)
    sum += row[j];
  return sum;
}

#pragma acc routine gang
static void raise(int (*grid)[N]) {
#pragma acc loop gang worker
  for (int i = 0; i < N; i++)
#pragma acc loop vector
    for (int j = 0; j < N; j++)
      grid[i][j]++;
}

int main(void) {
  int grid[N][N] = {0}, gangs = 0, j;
  long total = 0, sums[N];
#pragma acc parallel loop gang reduction(+ : total) num_workers(2) vector_length(8)
  for (int i = 0; i < N; i++) {
    total += 1000;
#pragma acc loop worker
    for (j = 0; j < N; j++) {
      grid[i][j]++;
#pragma acc loop vector
      for (int k = 0; k < 40; k++)
        total++;
    }
  }
  CHECK(total == N * 1000 + N * N * 40);

#pragma acc parallel num_gangs(5) reduction(+ : gangs)
  {
    gangs++;
    raise(grid);
  }
#pragma acc parallel num_gangs(2, 3)
#pragma acc loop gang(dim : 2)
  for (int i = 0; i < N; i++)
#pragma acc loop gang(dim : 1)
    for (int j = 0; j < N; j++)
      grid[i][j]++;
#pragma acc parallel loop tile(4, *)
  for (int i = 0; i < N; i++)
    for (int j = N; j > 0; j--)
      grid[i][j - 1]++;
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    sums[i] = row_sum(grid[i]);
  for (int i = 0; i < N; i++)
    CHECK(sums[i] == 4 * N && gangs == 5);

  // With no gang loop there is one gang, and `serial` keeps any loop in order.
#pragma acc parallel
  sums[0]++;
#pragma acc serial loop vector
  for (int i = 1; i < N; i++)
    sums[i] = sums[i - 1] + 1;
  CHECK(sums[N - 1] == 5 * N);
}
