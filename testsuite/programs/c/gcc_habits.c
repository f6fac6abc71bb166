// What real programs take from GCC: math in static initialisers, operands in named registers, and
// more than 2 GiB of static data.
// flags: -mcmodel=medium
#include "check.h"
#include <math.h>

static const double pi = 4 * atan(1.0);
static const float roots[] = {sqrtf(2), pow(2, 0.5)};
char huge[3L << 30];
long after_huge[1 << 14];

int main(int count, char **words) {
  CHECK(pi == M_PI && roots[0] == (float)M_SQRT2 && roots[1] == roots[0]);

  register long in asm("r10") = 20;
  register long out asm("%r9");
  asm("lea 1(%%r10,%%r10), %%r9" : "=r"(out) : "r"(in));
  CHECK(out == 41);

  huge[sizeof huge - 1] = after_huge[1] = count;
  CHECK(*(volatile char *)&huge[sizeof huge - count] == after_huge[count]);
}
