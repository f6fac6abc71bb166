// The arrays of the teams that wait leave a whole run of the heap to the team whose turn it is.
// devices: sm_90
// env: FERRY_HEAP_BYTES=4M STANDIN_PROCESSORS=1
#include "check.h"

int main(int argc, char **argv) {
  long small = 6250 * argc, large = 43750 * argc, sum = 0;
#pragma omp target teams distribute parallel for num_teams(64) thread_limit(32) reduction(+ : sum)
  for (int i = 0; i < 64 * 32; i++) {
    volatile char first[small];
    first[0] = 1;
    // Here the other teams get their turn.
#pragma omp atomic
    sum += 0;
    volatile char second[large];
    second[large - 1] = 1;
    sum += first[0] * second[large - 1];
  }
  CHECK(sum == 64 * 32);
}
