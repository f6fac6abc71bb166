// A halo exchange: the two edge columns of a grid go to the host and come back swapped.
#include "bench.h"

enum { N = 1024 };

static double grid[N][N];

static void exchange(void) {
#pragma omp target update from(grid[0:N][1:1])
#pragma omp target update from(grid[0:N][N - 2:1])
  for (int i = 0; i < N; i++)
    grid[i][0] = grid[i][N - 2], grid[i][N - 1] = grid[i][1];
#pragma omp target update to(grid[0:N][0:1])
#pragma omp target update to(grid[0:N][N - 1:1])
}

int main(void) {
#pragma omp target enter data map(alloc : grid)
#pragma omp target teams distribute parallel for collapse(2)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      grid[i][j] = i * N + j;
  MEASURE("halo", exchange());
#pragma omp target exit data map(from : grid)
  for (int i = 0; i < N; i++)
    CHECK(grid[i][0] == i * N + N - 2 && grid[i][N - 1] == i * N + 1);
}
