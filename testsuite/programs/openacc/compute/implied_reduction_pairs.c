// Each of two reductions that `kernels` finds in one loop gives its serial result, for every pair
// of operators. One macro makes all the loops, so their spans differ only by expansion.
#include "check.h"

enum { N = 3000 };
static int a[N];

#define SUM(x) x += a[i]
#define PRODUCT(x) x *= a[i] % 500 == 7 ? 2 : 1
#define MAX(x) if (a[i] > x) x = a[i]
#define MIN(x) x = a[i] < x ? a[i] : x
#define OR(x) x |= 1 << a[i] % 13
#define XOR(x) x ^= a[i] * 31

#define PAIR(FIRST, SECOND)                                                    \
  {                                                                            \
    long one = 5, serial_one = 5;                                              \
    int other = 9, serial_other = 9;                                           \
    _Pragma("acc kernels") for (int i = 0; i < N; i++) {                       \
      FIRST(one);                                                              \
      SECOND(other);                                                           \
    }                                                                          \
    for (int i = 0; i < N; i++) {                                              \
      FIRST(serial_one);                                                       \
      SECOND(serial_other);                                                    \
    }                                                                          \
    CHECK(one == serial_one && other == serial_other);                         \
  }

#define WITH_EACH(FIRST)                                                       \
  PAIR(FIRST, SUM) PAIR(FIRST, PRODUCT) PAIR(FIRST, MAX) PAIR(FIRST, MIN) PAIR(FIRST, OR) PAIR(FIRST, XOR)

int main(void) {
  for (int i = 0; i < N; i++) a[i] = (i * 37 + 11) % 2999;
  WITH_EACH(SUM)
  WITH_EACH(PRODUCT)
  WITH_EACH(MAX)
  WITH_EACH(MIN)
  WITH_EACH(OR)
  WITH_EACH(XOR)
}
