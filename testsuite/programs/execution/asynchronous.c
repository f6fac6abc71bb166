// `nowait` and `depend` on each target construct, and many host threads offloading at once.
#include "check.h"

enum { PARTS = 6, N = 200 };

int main(void) {
  static int data[PARTS][N];
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int part = 0; part < PARTS; part++) {
    int *row = data[part];
#pragma omp target enter data map(alloc : row[:N]) nowait depend(out : row[0])
#pragma omp target teams distribute parallel for nowait depend(inout : row[0])
    for (int i = 0; i < N; i++)
      row[i] = part;
#pragma omp target update from(row[:N]) nowait depend(inout : row[0])
#pragma omp task depend(inout : row[0])
    row[1] += 100;
#pragma omp target update to(row[1 : 1]) nowait depend(inout : row[0])
#pragma omp target nowait depend(inout : row[0])
    row[2] = row[1] + part;
#pragma omp target exit data map(from : row[:N]) nowait depend(inout : row[0])
  }
  for (int part = 0; part < PARTS; part++)
    CHECK(data[part][0] == part && data[part][2] == 100 + 2 * part);

  int wrong = 0;
#pragma omp parallel for num_threads(8) reduction(+ : wrong)
  for (int job = 0; job < 40; job++) {
    long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(3) thread_limit(8)
    for (int i = 0; i < N; i++)
      sum += job;
    wrong += sum != job * N;
  }
  CHECK(wrong == 0);
}
