// Compiled by the test: a new kernel that calls stored device code, and sets a stored variable.

#include <stdio.h>

#include "library.h"

int main(void) {
  int value = 7;
  scale = 5;
#pragma omp target update to(scale)
#pragma omp target map(value)
  value = scaled(value);
  printf("%d %ld %d\n", value, flat_then_reduced(100), team_then_fork_join(10));
}
