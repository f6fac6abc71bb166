// Under FENV_ACCESS, optimised code rounds and raises exceptions where it is written.
#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "check.h"

#pragma STDC FENV_ACCESS ON

static double third(double x) { return x / 3; }

#define RAISES(flags, code)                                                    \
  feclearexcept(FE_ALL_EXCEPT);                                                \
  code;                                                                        \
  CHECK(fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) == (flags))

#define DIFFERS(type, value)                                                   \
  {                                                                            \
    fesetround(FE_UPWARD);                                                     \
    type up = value;                                                           \
    fesetround(FE_DOWNWARD);                                                   \
    type down = value;                                                         \
    fesetround(FE_TONEAREST);                                                  \
    CHECK(up > down);                                                          \
  }

int main(void) {
  double one = 1, zero = 0, nan = NAN, unused;
  long odd = (1L << 53) + 1;
  DIFFERS(double, one / 3)
  DIFFERS(double, 1.0 / 3.0)
  DIFFERS(double, third(1))
  DIFFERS(float, 0.1)
  DIFFERS(double, odd)
  DIFFERS(long double, one / 3.0L)
  DIFFERS(__float128, (__float128)one / 3)
  DIFFERS(double, sqrt(2))
  DIFFERS(double, rint(2.5))
  DIFFERS(double, __real__((one + 2.0i) * 0.1 / 7))

  fesetround(FE_UPWARD);
  static double at_translation = 1.0 / 3.0;
  CHECK(at_translation == 0x1.5555555555555p-2);
  fesetround(FE_TONEAREST);

  RAISES(FE_OVERFLOW, unused = DBL_MAX * 2);
  RAISES(FE_DIVBYZERO, unused = one / zero);
  RAISES(FE_INVALID, unused = sqrt(-one));
  RAISES(FE_INVALID, unused = nan < one);
  RAISES(0, unused = isless(nan, one) + isfinite(nan) + fpclassify(nan) + (nan == one));

  double values[64], results[64];
  for (int i = 0; i < 64; i++) values[i] = i % 2;
  RAISES(0, for (int i = 0; i < 64; i++) results[i] = values[i] != 0 ? 1 / values[i] : 0);
  CHECK(results[1] == 1);
}
