// A false `if` leaves one thread, and a region's host version is no part of the team around it.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

static void raise(int *values) {
#pragma omp for
  for (int i = 0; i < 8; i++)
    values[i] += omp_get_num_threads() + omp_get_thread_num();
}

int main(int argc, char **argv) {
  int most = 0;
#pragma omp target teams distribute parallel for if (parallel : argc > 5) reduction(max : most)
  for (int i = 0; i < 500; i++)
    most = omp_get_num_threads() > most ? omp_get_num_threads() : most;
  CHECK(most == 1);

  int rows[2][8] = {0};
#pragma omp parallel for num_threads(2)
  for (int row = 0; row < 2; row++) {
#pragma omp target if (argc > 5) map(rows[row])
    raise(rows[row]);
  }
  for (int i = 0; i < 16; i++)
    CHECK(rows[i / 8][i % 8] == 1);
}
