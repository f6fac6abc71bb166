// Clauses that meet on one loop, and a loop with no iterations.
#include "check.h"
#include <unistd.h>

enum { N = 100 };

int main(int count, char **arguments) {
  int sum = 0, last_odd = -1, totals[N], first[N] = {0}, second[N], none = count - 1;
#pragma omp parallel for num_threads(4) reduction(inscan, + : sum) lastprivate(conditional : last_odd)
  for (int i = 0; i < N; i++) {
    sum += i;
#pragma omp scan inclusive(sum)
    totals[i] = sum;
    if (i % 2 && i < 60) last_odd = sum;
  }
  CHECK(last_odd == totals[59] && sum == 4950);

#pragma omp parallel num_threads(4)
  {
#pragma omp for ordered(2)
    for (int i = 0; i < N; i++)
      for (int j = 0; j < none; j++) {
#pragma omp ordered doacross(sink : i - 1, j)
        sum++;
#pragma omp ordered doacross(source :)
      }
#pragma omp for nowait schedule(dynamic, 2) order(reproducible : concurrent)
    for (int i = 0; i < N; i++) {
      if (i == 0) usleep(2000);
      first[i] = i + 1;
    }
#pragma omp for schedule(dynamic, 2) order(reproducible : concurrent)
    for (int i = 0; i < N; i++) second[i] = first[i];
  }
  int start = N - 2, runs = 0;
#pragma omp parallel for private(start) reduction(+ : runs)
  for (int i = start; i < N; i++) runs += start = 1;
  CHECK(runs == 2);
  start = N - 3;
#pragma omp parallel for reduction(+ : runs)
  for (start = start; start < N; start++) runs++;
  CHECK(runs == 5);
  for (int i = 0; i < N; i++) CHECK(second[i] == i + 1 && sum == 4950);
}
