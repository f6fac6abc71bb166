// A task in a called function names the original of a reduction, where the construct has a copy.
#include "check.h"

static long total, bins[3];

static void add(int i) {
#pragma omp task in_reduction(+ : total, bins)
  total += i, bins[i % 3]++;
}

int main(void) {
  for (int threads = 1; threads <= 3; threads++) {
    total = bins[0] = 0;
#pragma omp parallel reduction(task, + : total, bins) num_threads(threads)
    {
#pragma omp for
      for (int i = 0; i < 30; i++) {
        add(i);
        total += 100;
#pragma omp task in_reduction(+ : total)
        total += 10000;
      }
    }
    CHECK(total == 435 + 3000 + 300000 && bins[0] == 10);
  }
}
