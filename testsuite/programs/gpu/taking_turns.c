// Teams take turns when the heap holds the arrays of one, and not of all that run at once.
// devices: emu32 emu64 sm_90 gfx942
// env: FERRY_HEAP_BYTES=8M FERRY_EMU_THREADS=8
#include "check.h"

int main(int argc, char **argv) {
  enum { TEAMS = 40, THREADS = 16 };
  int n = 20000 * argc, got[TEAMS][THREADS];
#pragma omp target teams distribute num_teams(TEAMS) map(from : got)
  for (int j = 0; j < TEAMS; j++) {
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < THREADS; i++) {
      volatile int first[n], second[n];
      for (int k = 0; k < n; k += 100)
        first[k] = i + k, second[k] = j;
      got[j][i] = 0;
      for (int k = 0; k < n; k += 100)
        got[j][i] += first[k] - k + second[k];
    }
  }
  for (int j = 0; j < TEAMS; j++)
    for (int i = 0; i < THREADS; i++)
      CHECK(got[j][i] == n / 100 * (i + j));
}
