// Every function of math.h agrees with the host's, in double and in float.
#define _GNU_SOURCE
#include "check.h"
#include <math.h>

#define UNARY(X)                                                               \
  X(acos) X(asin) X(atan) X(cos) X(sin) X(tan) X(acosh) X(asinh) X(atanh)      \
  X(cosh) X(sinh) X(tanh) X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log10)     \
  X(log1p) X(log2) X(logb) X(cbrt) X(fabs) X(sqrt) X(erf) X(erfc) X(lgamma)    \
  X(tgamma) X(ceil) X(floor) X(nearbyint) X(rint) X(round) X(trunc) X(j0)      \
  X(j1) X(y0) X(y1) X(lrint) X(llrint) X(lround) X(llround) X(ilogb)
#define BINARY(X)                                                              \
  X(atan2) X(hypot) X(pow) X(fmod) X(remainder) X(copysign) X(nextafter)       \
  X(fdim) X(fmax) X(fmin)

enum { POINTS = 8, MOST = 96 };

typedef struct {
  int count;
  double wide[MOST];
  float narrow[MOST];
} Results;

#define BOTH(name, ...)                                                        \
  r->wide[r->count] = name(__VA_ARGS__);                                       \
  r->narrow[r->count++] = name##f(__VA_ARGS__);
#define NOTE(double_value, float_value)                                        \
  r->wide[r->count] = double_value;                                            \
  r->narrow[r->count++] = float_value;

static void evaluate(double x, double y, Results *r) {
  r->count = 0;
#define ONE(name) BOTH(name, x)
#define TWO(name) BOTH(name, x, y)
  UNARY(ONE)
  BINARY(TWO)
  BOTH(fma, x, y, 0.5)
  BOTH(pow, x, 2)
  BOTH(ldexp, x, 5)
  BOTH(scalbn, x, -3)
  BOTH(scalbln, x, 1L << 40)
  BOTH(jn, 2, x)
  BOTH(jn, -7, x)
  BOTH(yn, 3, x)
  BOTH(nan, "")

  int whole, whole_f;
  double part, other;
  float part_f, other_f;
  NOTE(frexp(x, &whole), frexpf(x, &whole_f))
  NOTE(whole, whole_f)
  NOTE(remquo(x, y, &whole), remquof(x, y, &whole_f))
  NOTE(whole % 8, whole_f % 8)
  NOTE(modf(x, &part), modff(x, &part_f))
  NOTE(part, part_f)
  sincos(x, &part, &other);
  sincosf(x, &part_f, &other_f);
  NOTE(part, part_f)
  NOTE(other, other_f)
  NOTE(!!isnan(sqrt(x)) + 2 * !!isinf(1 / (y - y)), !!signbit(x) + fpclassify(x))
}

static int agree(double device, double host, double tolerance) {
  return device == host || (isnan(device) && isnan(host)) ||
         fabs(device - host) <= tolerance * fabs(host);
}

int main(void) {
  double xs[POINTS] = {0.25, -0.75, 1.5, -2.5, 3.5, 0.001953125, 11.125, 26.75};
  double ys[POINTS] = {3, 0.5, -1.25, 2, -7, 0.125, 0.375, 1.5};
  Results device[POINTS], host;
#pragma omp target teams distribute parallel for map(from : device)
  for (int i = 0; i < POINTS; i++)
    evaluate(xs[i], ys[i], &device[i]);

  for (int i = 0; i < POINTS; i++) {
    evaluate(xs[i], ys[i], &host);
    CHECK(device[i].count == host.count && host.count <= MOST);
    for (int k = 0; k < host.count; k++) {
      if (agree(device[i].wide[k], host.wide[k], 1e-11) &&
          (agree(device[i].narrow[k], host.narrow[k], 1e-4) || fabs(host.narrow[k]) < 1e-37))
        continue;
      printf("function %d at %g: %.17g and %.9g, where the host has %.17g and %.9g\n", k, xs[i],
             device[i].wide[k], device[i].narrow[k], host.wide[k], host.narrow[k]);
      return 1;
    }
  }
}
