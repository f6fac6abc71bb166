// A section with no elements is present everywhere.
#include "check.h"

int main(int count, char **words) {
  int n = count - 1, runs = 0, *halo = malloc(1);
#pragma acc enter data copyin(halo[0:n])
#pragma acc data present(halo[0:n])
#pragma acc serial present(halo[0:n]) copy(runs)
  for (int i = -1; i < n; i++) runs += i < 0 ? 1 : halo[i];
#pragma acc update self(halo[0:n])
#pragma acc exit data copyout(halo[0:n])
  CHECK(runs == 1);
}
