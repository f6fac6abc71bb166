// A function maps what a pointer leads to, which turns out to be a constant.
#include "check.h"

static const double weights[4] = {1, 2, 3, 4};

static double weighed(const double *table, int n, int (*rows)[2]) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(table[0 : n], rows[0 : 2]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += table[i] * ((int(*)[n / 2])rows)[i / 2][i % 2];
  return sum;
}

int main(void) {
  int rows[2][2] = {{1, 0}, {0, 10}};
  CHECK(weighed(weights, 4, rows) == 41);
}
