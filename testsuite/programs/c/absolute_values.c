// flags: -Werror -Wno-error=absolute-value
#include <complex.h>
#include <math.h>

#include "check.h"

int main(void) {
  double half = -0.5;
  long big = -(1L << 40);
  CHECK(abs(half) == 0);        // warning: `abs` drops part of this `double`
  CHECK(abs(big) == 0);         // warning: `abs` drops part of this `long`
  CHECK(fabs(3 + 4 * I) == 3);  // warning: `fabs` drops part of this
  CHECK(fabs(half) == 0.5 && labs(big) == 1L << 40 && fabs(-2) == 2);
}
