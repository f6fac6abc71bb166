// A scalar that no clause lists is each gang's own, so a sum in it never comes back.
// devices: cpu
#include "check.h"

int main(void) {
  int sum = 0;
#pragma acc parallel loop // warning: what this loop accumulates in `sum` is lost
  for (int i = 0; i < 100; i++)
    sum += i;
  CHECK(sum == 0);
}
