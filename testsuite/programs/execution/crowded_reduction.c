// A team with far more threads than there are cores counts each once, region after region.
// devices: cpu
#include "check.h"
#include <omp.h>

int main(void) {
  int faults = 0;
#pragma omp target teams num_teams(2) thread_limit(200) reduction(+ : faults)
  for (int threads = 200; threads > 1; threads /= 3) {
    long sum = 5, seen[2] = {0, 0};
    int size = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum, seen) reduction(max : size)
    {
      sum += omp_get_thread_num() + 1;
      seen[omp_get_thread_num() % 2]++;
      size = omp_get_num_threads();
    }
    faults += size != threads || sum != 5 + size * (size + 1) / 2;
    faults += seen[0] != (size + 1) / 2 || seen[1] != size / 2;
  }
  CHECK(faults == 0);
}
