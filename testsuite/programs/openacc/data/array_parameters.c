// A parameter that is declared as an array stands for all its elements in OpenACC's data clauses.
#include <openacc.h>

#include "check.h"

enum { N = 16 };
typedef int row[N];

static void outer(row v, int n, int out[n][N], int unused[N]) {
  n = 3;
#pragma acc parallel loop copyin(v, unused) copyout(out)
  for (int i = 0; i < n + 1; i++)
    for (int j = 0; j < N; j++) out[i][j] = v[j] * i;
}

static void unstructured(v) int v[N];
{
#pragma acc enter data copyin(v)
  CHECK(acc_is_present(v, N * sizeof *v));
#pragma acc serial present(v)
  v[N - 1] = -1;
#pragma acc update self(v)
#pragma acc exit data delete(v)
  CHECK(v[N - 1] == -1 && !acc_is_present(v, 1));
}

static void partly_present(int v[1000]) {
#pragma acc serial copy(v)
  v[1] = 42;
}

// Where other clauses move the elements, the parameter is the pointer.
static void pointer_around(int v[N]) {
#pragma acc data copyin(v)
#pragma acc parallel loop copy(v[0:N])
  for (int i = 0; i < N; i++) v[i] = 100 + i;
  CHECK(v[3] == 103);
}

static void pointer_entered(int n, int v[n]) {
#pragma acc enter data copyin(v)
#pragma acc enter data copyin(v[0:n])
#pragma acc parallel loop present(v)
  for (int i = 0; i < n; i++) v[i] = 200 + i;
#pragma acc exit data copyout(v[0:n])
  CHECK(v[3] == 203);
#pragma acc exit data delete(v)
}

// These sections do not serve every kernel, or move nothing in.
static void still_elements(int v[N]) {
#pragma acc data copy(v)
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) v[i] = i;
#pragma acc parallel loop copy(v[0:N])
    for (int i = 0; i < N; i++) v[i] += 300;
  }
  CHECK(v[3] == 303);
#pragma acc data copyin(v)
  {
#pragma acc serial present(v[0:N])
    v[3]++;
#pragma acc update self(v[3:1])
  }
  CHECK(v[3] == 304);
}

static void openmp(int v[N]) {
#pragma omp target map(v[2:])
  v[N - 1] = 5;
#pragma omp target update to(v) // warning: none of its elements move
}

int main(void) {
  int v[N], out[4][N];
  for (int i = 0; i < N; i++) v[i] = i;
  outer(v, 4, out, NULL);
  CHECK(out[3][N - 1] == 3 * (N - 1));
  unstructured(v);
#pragma acc data copy(v)
  partly_present(v);
  openmp(v);
  CHECK(v[1] == 42 && v[N - 1] == 5);
  pointer_around(v);
  pointer_entered(N, v);
  still_elements(v);
}
