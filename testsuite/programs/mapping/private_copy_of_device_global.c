// A private copy of a `declare target` variable is an ordinary variable.
#include "check.h"

int scalar = 1, array[4] = {1, 1, 1, 1}, linked[4], counter;
#pragma omp declare target enter(scalar, array, counter) link(linked)

static int device_scalar(void) { return scalar; }

int main(void) {
#pragma omp parallel num_threads(2) private(scalar, array, linked)
  {
    int seen = 0;
    scalar = 20, array[1] = 300, linked[1] = 4000;
#pragma omp target map(from : seen)
    seen = device_scalar() + scalar + array[1]++ + linked[1];
    CHECK(seen == 4321 && array[1] == 301);
#pragma omp target data map(scalar)
#pragma omp target map(scalar)
    scalar++;
    CHECK(scalar == 21);
  }
#pragma omp parallel for num_threads(2)
  for (counter = 5; counter < 7; counter++) {
    int seen = 0;
#pragma omp target map(from : seen)
    seen = counter;
    CHECK(seen == counter);
  }
#pragma omp target update from(scalar, array)
  CHECK(scalar == 1 && array[1] == 1);
}
