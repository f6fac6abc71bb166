// Shares its mappings with the library, and calls the library's device function if it can.
#include "check.h"

int scale_all(int *values, int count), scaled(int);

int main(void) {
  int values[2] = {1, 2};
#pragma omp target data map(values)
  {
    CHECK(scale_all(values, 2) == 1 && scale_all(values, 2) == 2 && values[1] == 2);
#pragma omp target
#ifdef IS_STATIC
    values[0] = scaled(values[0]);
#else
    values[0] *= 3;
#endif
  }
  CHECK(values[0] == 27 && values[1] == 18);
}
