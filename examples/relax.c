// Relaxes a rod towards its steady temperature. It is wrong and slow on purpose:
// docs/debugging.md mends it.
#include <stdio.h>
#include <stdlib.h>

struct rod { int n; double *now, *next; };

static double relax(struct rod rod) {
  double change = 0;
#pragma omp target teams distribute parallel for map(rod.now[0:rod.n])
  for (int i = 1; i < rod.n - 1; i++) {
    rod.next[i] = (rod.now[i - 1] + rod.now[i + 1]) / 2;
    change += rod.next[i] - rod.now[i];
  }
  return change;
}

int main(void) {
  int n = 1000;
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b), change = 0;
  a[0] = b[0] = 100;
  for (int step = 0; step < 50; step++) {
    relax((struct rod){n, a, b});
    change = relax((struct rod){n, b, a});
  }
  printf("a[1] = %.3f, last change = %.3f\n", a[1], change);
}
