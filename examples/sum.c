#include <stdio.h>

static double sum(int n, const double *a) {
  double s = 0;
#pragma omp target teams loop map(to : a[0 : n]) reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += a[i];
  return s;
}

int main(void) {
  double a[1000];
  for (int i = 0; i < 1000; i++)
    a[i] = i;
  printf("%g\n", sum(1000, a));
}
