// `kernels` gives the sequential result, whichever of its loops it can run in parallel.
#include "check.h"
#include <math.h>
#include <string.h>

enum { N = 40 };

static void shift(int n, double *to, const double *from) {
#pragma acc kernels present(to[:n], from[:n])
  for (int i = 0; i < n; i++)
    to[i] = from[i] + 1;
}

static double relax(int n, int steps, double *a, double *b) {
  double change = 0, value;
  int i, j;
#pragma acc kernels copy(a[:n * n]) create(b[:n * n])
  for (int step = 0; step < steps; step++) {
    change = 0;
    for (i = 1; i < n - 1; i++)
      for (j = 1; j < n - 1; j++) {
        value = (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1] + a[i * n + j + 1]) / 4;
        b[i * n + j] = value;
        change = fmax(change, fabs(value - a[i * n + j]));
      }
    for (i = 1; i < n - 1; i++)
      for (j = 1; j < n - 1; j++)
        a[i * n + j] = b[i * n + j];
  }
  return change;
}

int main(void) {
  static double line[2 * N], a[N * N], b[N * N];
#pragma acc data copy(line)
  {
    shift(N, line + N, line);
    shift(N - 1, line + 1, line);
  }
  CHECK(line[N - 1] == N - 1 && line[2 * N - 1] == 1);

  a[N * N / 2 + N / 2] = 64;
  CHECK(relax(N, 2, a, b) == 16 && a[N * N / 2 + N / 2] == 16);

  int grid[N][N], last = 0, found = -1, count = 0, running = 0, prefix[N];
#pragma acc kernels
  {
    int base = 3;
    for (int j = 0; j < N; j++)
      grid[0][j] = last = base + j;
    for (int i = 1; i < N; i++)
      for (int j = 0; j < N; j++)
        grid[i][j] = grid[i - 1][j] + 1;
    for (int i = 0; i < N; i++) {
      running += grid[i][i];
      prefix[i] = running;
    }
    for (int i = 0; i < N; i++) {
      if (grid[i][0] % 7 == 0)
        found = i, count++;
    }
  }
  CHECK(last == N + 2 && grid[N - 1][N - 1] == 2 * N + 1);
  CHECK(prefix[2] == 15 && running == prefix[N - 1] && found == 39 && count == 6);
}
