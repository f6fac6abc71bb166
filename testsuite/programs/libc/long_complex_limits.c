// Products and quotients of `long double complex` are infinite or zero where the host's are.
#include "check.h"
#include <complex.h>
#include <math.h>

static int kind(long double complex z) {
  if (isinf(creall(z)) || isinf(cimagl(z)))
    return 0;
  return isnan(creall(z)) || isnan(cimagl(z)) ? 1 : creall(z) == 0 && cimagl(z) == 0 ? 2 : 3;
}

static int kinds(const long double *parts, int i) {
  long double complex z = CMPLXL(parts[i % 4], parts[i / 4 % 4]);
  long double complex w = CMPLXL(parts[i / 16 % 4], parts[i / 64]);
  return 4 * kind(z * w) + kind(z / w);
}

int main(int argc, char **argv) {
  long double parts[4] = {0, -2 * argc, INFINITY, NAN};
  int got[256];
#pragma omp target teams distribute parallel for map(to : parts) map(from : got)
  for (int i = 0; i < 256; i++)
    got[i] = kinds(parts, i);
  for (int i = 0; i < 256; i++)
    CHECK(got[i] == kinds(parts, i));
}
