// The frames of the regions that a fork-join kernel's workers run count towards its stack.
#include "check.h"

void look_up(double *a, int n) {
  double work[1500];
#pragma omp parallel for private(work)
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < 1500; k += 1499)
      work[k] = k + i;
    a[i] = work[(int)a[i]];
  }
}

void negate(double *a, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = -a[i];
}

int main(void) {
  double a[8][200];
  for (int i = 0; i < 1600; i++)
    a[i / 200][i % 200] = i % 2 * 1499;
#pragma omp target teams distribute map(a)
  for (int j = 0; j < 8; j++) {
    look_up(a[j], 200);
    if (j % 2)
      negate(a[j], 200);
  }
  for (int j = 0; j < 8; j++)
    for (int i = 0; i < 200; i++)
      CHECK(a[j][i] == (j % 2 ? -1 : 1) * (i % 2 * 1499 + i));
}
