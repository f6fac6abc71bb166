// Private arrays of run-time size take more than 64 MiB, even for the threads that the emulator holds.
#include "check.h"

int main(int argc, char **argv) {
  int rows = 6, columns = 128, levels = 99999 + argc;
  int a[rows * columns];
  double work[levels];
#pragma acc parallel loop gang vector_length(128) copyout(a)
  for (int j = 0; j < rows; j++) {
#pragma acc loop vector private(work)
    for (int i = 0; i < columns; i++) {
      for (int k = 0; k < levels; k += 1000)
        work[k] = k + i;
      // Others get to run meanwhile.
#pragma acc atomic write
      a[j * columns + i] = 0;
      a[j * columns + i] = work[1000 * j];
    }
  }
  for (int i = 0; i < rows * columns; i++)
    CHECK(a[i] == i / columns * 1000 + i % columns);
}
