// The half of a program that Ferry builds. Each half uses data that the other has mapped.
#include "../../check.h"

void scale(double *values, int count, double factor);
double *resident_ones(int count);

int main(void) {
  double values[] = {1, 2, 3}, *ones = resident_ones(3);
#pragma omp target data map(tofrom : values)
  {
    scale(values, 3, 10);
    CHECK(values[0] == 1);
#pragma omp target map(present, alloc : ones[:3])
    for (int i = 0; i < 3; i++)
      values[i] += ones[i];
  }
  CHECK(values[0] == 11 && values[2] == 31);
}
