// Reductions that tasks take part in, from every construct that can gather them.
#include "check.h"

struct span { int low, high; };
#pragma omp declare reduction(widen : struct span : omp_out = (struct span){ \
        omp_in.low < omp_out.low ? omp_in.low : omp_out.low, \
        omp_in.high > omp_out.high ? omp_in.high : omp_out.high}) initializer(omp_priv = omp_orig)

static void add_elsewhere(long *total, int value) {
#pragma omp task in_reduction(+ : total[ : 1])
  total[0] += value;
}

static void groups(int n) {
  long total = 1, *bins = calloc(n + 2, sizeof *bins);
  double product = 2;
  struct span span = {5, 5};
#pragma omp taskgroup task_reduction(+ : total, bins[2 : n]) task_reduction(* : product) \
    task_reduction(widen : span)
  for (int i = 0; i < 40; i++) {
#pragma omp task in_reduction(+ : total, bins[2 : n]) in_reduction(widen : span)
    {
      total += i, bins[2 + i % n]++;
      if (i < span.low) span.low = i;
      if (i > span.high) span.high = i;
#pragma omp task in_reduction(+ : total)
      total += 1000;
    }
    add_elsewhere(&total, 1);
#pragma omp task in_reduction(* : product) if (i % 2)
    product *= 2;
  }
  CHECK(total == 1 + 780 + 40000 + 40 && product == 0x1p41 && span.low == 0 && span.high == 39);
  CHECK(bins[1] == 0 && bins[2] == 40 / n && bins[n + 1] == 40 / n);

  total = 0;
#pragma omp taskgroup task_reduction(+ : total)
#pragma omp taskloop in_reduction(+ : total) reduction(max : bins[ : 2])
  for (int i = 0; i < 100; i++) total += i, bins[i % 2] = i > bins[i % 2] ? i : bins[i % 2];
  CHECK(total == 4950 && bins[0] == 98 && bins[1] == 99);

#pragma omp taskloop reduction(+ : total)
  for (int i = 0; i < 100; i++) {
    total++;
#pragma omp task in_reduction(+ : total)
    total += 2;
  }
  CHECK(total == 5250);
  free(bins);
}

int main(void) {
  groups(4);
#pragma omp parallel num_threads(4)
#pragma omp single
  groups(5);

  int count = 0, threads = 0;
#pragma omp parallel num_threads(4) reduction(task, + : count) reduction(+ : threads)
  {
    threads++, count++;
#pragma omp task in_reduction(+ : count)
    count += 10;
  }
  CHECK(count == 11 * threads);

  count = 0;
#pragma omp parallel num_threads(3)
#pragma omp for reduction(task, + : count)
  for (int i = 0; i < 50; i++) {
    count++;
#pragma omp task in_reduction(+ : count)
    count += i;
  }
  CHECK(count == 50 + 1225);
}
