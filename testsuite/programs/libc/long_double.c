// Arithmetic in long double gives the host's bits on every device.
// flags: -O0
#include "check.h"
#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

enum { VALUES = 60, RESULTS = 14 };

typedef struct {
  long double values[RESULTS];
} Results;

static void evaluate(long double x, long double y, Results *r) {
  int is_small = fabsl(x) < 1e18L;
  *r = (Results){{x + y, x - y, x * y, x / y, -sqrtl(x), (double)x, (float)y, copysignl(x, y),
                  (x < y) + 2 * (x == y) + 4 * (x >= y) + 8 * (x != y), fpclassify(x),
                  is_small ? (long)x : 0, is_small ? (unsigned long)(long)x * 77 : 0u,
                  is_small ? (signed char)(long)x : 0, fmaxl(fabsl(x), fabsl(y))}};
}

int main(void) {
  long double values[VALUES] = {0.0L, -0.0L, 1, -1, 3, INFINITY, -INFINITY, NAN, LDBL_MAX, LDBL_MIN,
                                LDBL_TRUE_MIN, -LDBL_MIN / 3, LDBL_EPSILON / 2, 1 + LDBL_EPSILON,
                                1 - LDBL_EPSILON / 2, DBL_MAX * 1.5L, DBL_MIN / 3.0L, 1 + 0x1p-53L};
  unsigned long state = 1;
  for (int i = 18; i < VALUES; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    values[i] = ldexpl(i % 2 ? state : -(long double)state, (int)(state >> 57) - 128);
  }
  static Results device[VALUES][VALUES];
#pragma omp target teams distribute parallel for collapse(2) map(from : device)
  for (int i = 0; i < VALUES; i++)
    for (int j = 0; j < VALUES; j++)
      evaluate(values[i], values[j], &device[i][j]);

  for (int i = 0; i < VALUES; i++)
    for (int j = 0; j < VALUES; j++) {
      Results host;
      evaluate(values[i], values[j], &host);
      for (int k = 0; k < RESULTS; k++) {
        long double got = device[i][j].values[k], wanted = host.values[k];
        if (memcmp(&got, &wanted, 10) == 0 || (isnan(got) && isnan(wanted)))
          continue;
        printf("result %d of %La and %La: %La, not %La\n", k, values[i], values[j], got, wanted);
        return 1;
      }
    }

  long double sum = 0;
  long double complex z = CMPLXL(3, 4), w = CMPLXL(1, -2), product, quotient;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 1000; i++)
    sum += 1 + 0x1p-53L;
  CHECK(sum == 1000 + 1000 * 0x1p-53L);
#pragma omp target map(from : product, quotient)
  product = z * w, quotient = z / w;
  CHECK(product == CMPLXL(11, -2) && quotient == CMPLXL(-1, 2));
}
