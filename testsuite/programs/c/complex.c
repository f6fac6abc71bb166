// Complex arithmetic, in constants too, and with real operands that stay real.
#include "check.h"
#include <complex.h>
#include <math.h>

static const double complex product = (1 + 2 * I) * (3 - I), quotient = (5 + 5 * I) / (3 - I);

static float complex rotate(float complex number) { return number * I; }

int main(void) {
  CHECK(product == 5 + 5 * I && quotient == CMPLX(1, 2));
  volatile double two = 2;
  double complex number = 1 + two * I;
  CHECK(number * conj(number) == 5 && ~number == 1 - 2 * I && 3 - number == 2 - 2 * I);
  CHECK(number / two == 0.5 + I && 5 / number == 1 - 2 * I && rotate(number) == -2 + I);

  number *= number;
  __imag__ number += 1;
  CHECK(creal(number) == -3 && cimag(number) == 5 && __real__(number + 1) == -2);
  CHECK((int)number == -3 && (_Bool)(two * I) && !(number - number));

  double complex infinite = CMPLX(INFINITY, 1) * two;
  CHECK(isinf(creal(infinite)) && cimag(infinite) == 2);

  long double complex precise = number;
  precise++;
  CHECK(sizeof precise == 32 && precise == -2 + 5 * I);
}
