// Atomic updates of objects that are wider than any instruction.
#include "check.h"
#include <complex.h>

int main(void) {
  double complex total = 0;
  __int128 count = 0;
#pragma omp target teams distribute parallel for map(tofrom : total, count)
  for (int i = 0; i < 300; i++) {
#pragma omp atomic
    total += CMPLX(1, i);
#pragma omp atomic
    count += (__int128)3 << 62;
  }
  CHECK(total == CMPLX(300, 299 * 150));
  CHECK(count == (__int128)900 << 62);
}
