// complex.h agrees with the host's in every quadrant, on the branch cuts and near overflow.
#include "check.h"
#include <complex.h>
#include <math.h>

#define FUNCTIONS(X)                                                           \
  X(cexp) X(clog) X(csqrt) X(csin) X(ccos) X(ctan) X(csinh) X(ccosh) X(ctanh)  \
  X(casin) X(cacos) X(catan) X(casinh) X(cacosh) X(catanh) X(conj) X(cproj)    \
  X(cabs) X(carg)

enum { PARTS = 11, RESULTS = 22 };

typedef struct {
  double complex wide[RESULTS];
  float complex narrow[RESULTS];
} Results;

static void evaluate(double complex z, double complex w, Results *r) {
  float complex small = z, other = w;
  int k = 0;
#define BOTH(name) r->wide[k] = name(z), r->narrow[k++] = name##f(small);
  FUNCTIONS(BOTH)
  r->wide[k] = cpow(w, z), r->narrow[k++] = cpowf(other, small);
  r->wide[k] = z * w, r->narrow[k++] = small * other;
  r->wide[k] = z / w, r->narrow[k++] = small / other;
}

static int agree(double complex device, double complex host, double tolerance) {
  if (isinf(cabs(host)))
    return isinf(cabs(device));
  return cabs(device - host) <= tolerance * cabs(host);
}

int main(void) {
  double parts[PARTS] = {0.0, -0.0, 0x1p-30, 0.5, -0.875, 1, -1, 2, -3.25, 30, -25};
  double complex w = CMPLX(1.25, -0.5);
  static Results device[PARTS][PARTS];
#pragma omp target teams distribute parallel for collapse(2) map(from : device)
  for (int i = 0; i < PARTS; i++)
    for (int j = 0; j < PARTS; j++)
      evaluate(CMPLX(parts[i], parts[j]), w, &device[i][j]);

  for (int i = 0; i < PARTS; i++)
    for (int j = 0; j < PARTS; j++) {
      Results host, *got = &device[i][j];
      evaluate(CMPLX(parts[i], parts[j]), w, &host);
      for (int k = 0; k < RESULTS; k++) {
        if (agree(got->wide[k], host.wide[k], 1e-13) && agree(got->narrow[k], host.narrow[k], 1e-5))
          continue;
        printf("function %d at %g%+gi: %g%+gi, where the host has %g%+gi\n", k, parts[i], parts[j],
               creal(got->wide[k]), cimag(got->wide[k]), creal(host.wide[k]), cimag(host.wide[k]));
        return 1;
      }
    }

  double complex large = CMPLX(1e308, 1e308), endless = CMPLX(INFINITY, NAN), zero = 0, edge[7];
#pragma omp target map(from : edge)
  {
    edge[0] = large / large;
    edge[1] = csqrt(large);
    edge[2] = clog(large);
    edge[3] = casin(large);
    edge[4] = endless * w;
    edge[5] = w / zero;
    edge[6] = w / endless;
  }
  CHECK(edge[0] == 1);
  CHECK(agree(edge[1], csqrt(large), 1e-14));
  CHECK(agree(edge[2], clog(large), 1e-14));
  CHECK(agree(edge[3], casin(large), 1e-14));
  CHECK(isinf(cabs(edge[4])) && isinf(cabs(edge[5])) && edge[6] == 0);
}
