// How `taskloop` divides its iterations, and what it copies in and out.
#include "check.h"
#include <string.h>

static int sizes[100], tasks;

// `mine` is a task's own copy, so each task takes one number.
#define COUNT(clauses)                                                                             \
  do {                                                                                             \
    int mine = -1;                                                                                 \
    memset(sizes, tasks = 0, sizeof sizes);                                                        \
    _Pragma(clauses) for (int i = 0; i < 22; i++) {                                                \
      if (mine < 0) mine = __atomic_fetch_add(&tasks, 1, __ATOMIC_RELAXED);                        \
      sizes[mine]++;                                                                               \
    }                                                                                              \
  } while (0)

static int with_size(int size) {
  int found = 0;
  for (int task = 0; task < tasks; task++) found += sizes[task] == size;
  return found;
}

static void divide(void) {
  COUNT("omp taskloop grainsize(4)");
  CHECK(tasks == 5 && with_size(4) == 3 && with_size(5) == 2);
  COUNT("omp taskloop grainsize(strict: 4)");
  CHECK(tasks == 6 && with_size(4) == 5 && with_size(2) == 1);
  COUNT("omp taskloop num_tasks(4)");
  CHECK(tasks == 4 && with_size(6) == 2 && with_size(5) == 2);
  COUNT("omp taskloop num_tasks(50) if(0)");
  CHECK(tasks == 22);
  COUNT("omp taskloop grainsize(50)");
  CHECK(tasks == 1);
}

static void copy(int n) {
  int i, j, last = 7, hits[20][20] = {0}, wrong = 0, position = 3;
#pragma omp taskloop collapse(2) lastprivate(i, j) shared(hits)
  for (i = n - 1; i >= 0; i -= 2)
    for (j = 0; j <= i; j++) hits[i][j]++;
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) CHECK(hits[row][column] == (row % 2 && column <= row));

#pragma omp taskloop firstprivate(last) lastprivate(last, i) grainsize(1) reduction(+ : wrong)
  for (i = 0; i < n; i++) wrong += last != 7, last = i;
  CHECK(!wrong && last == n - 1 && i == n);

#pragma omp taskloop simd linear(position : 2) num_tasks(6) reduction(+ : wrong)
  for (i = 0; i < n; i++) wrong += position != 3 + 2 * i, position += 2;
  CHECK(!wrong && position == 3 + 2 * n);

#pragma omp taskloop
  for (unsigned long none = n; none < n; none++) CHECK(0);

  int limit = n;
#pragma omp taskloop nogroup shared(hits, limit)
  for (int *row = hits[0]; row < hits[0] + limit; row++) *row = 5;
  limit = 0;
#pragma omp taskwait
  CHECK(hits[0][0] == 5 && hits[0][n - 1] == 5);
}

int main(void) {
  divide(), copy(20);
#pragma omp parallel num_threads(4)
#pragma omp single
  divide(), copy(20);
}
