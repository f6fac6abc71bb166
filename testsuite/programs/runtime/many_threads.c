// Eight host threads map shared and private data, and launch, all at once.
// The argument is the number of rounds for each thread.
// devices: cpu emu32
#include "check.h"
#include <omp.h>

int main(int argc, char **argv) {
  long rounds = argc > 1 ? atol(argv[1]) : 200, weights[16], totals[8];
  for (int i = 0; i < 16; i++)
    weights[i] = i;
  struct { long scale, *weights; } shared = {3, weights};

#pragma omp parallel for num_threads(8)
  for (int thread = 0; thread < 8; thread++) {
    long own[2] = {thread, 0};
    for (long round = 0; round < rounds; round++) {
#pragma omp target map(to : shared, shared.weights[:16]) map(tofrom : own)
      own[1] += shared.scale * shared.weights[own[0] + 1];
    }
    CHECK(!omp_target_is_present(own, 0));
    totals[thread] = own[1];
  }

  for (int thread = 0; thread < 8; thread++)
    CHECK(totals[thread] == 3 * (thread + 1) * rounds);
  CHECK(shared.weights == weights);
  CHECK(!omp_target_is_present(&shared, 0) && !omp_target_is_present(weights, 0));
}
