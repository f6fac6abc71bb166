// Builtins on bits, overflow, floats and types.
#include "check.h"
#include <float.h>
#include <limits.h>
#include <math.h>

_Static_assert(__builtin_clz(1) == 31 && __builtin_popcountl(-1L) == 64, "");
_Static_assert(__builtin_bswap32(0x01020304) == 0x04030201 && __builtin_ctzll(8) == 3, "");
_Static_assert(__builtin_types_compatible_p(const int[], int[3]), "");
_Static_assert(!__builtin_types_compatible_p(long, long long), "");
_Static_assert(sizeof __builtin_choose_expr(1, 'a', 1.0) == 4 && __builtin_constant_p(2 + 3), "");

static const double infinite = -HUGE_VAL, invalid = NAN;

int main(void) {
  volatile int twelve = 12, most = INT_MAX;
  CHECK(__builtin_clz(twelve) == 28 && __builtin_ctz(twelve) == 2 && __builtin_ffs(twelve) == 3);
  CHECK(__builtin_ffs(twelve - 12) == 0 && __builtin_parity(twelve) == 0);
  CHECK(__builtin_clrsb(-twelve) == 27 && __builtin_bswap16(twelve) == 0xc00);
  CHECK(!__builtin_constant_p(twelve) && __builtin_expect(twelve, 0) == 12);

  int result;
  unsigned char byte;
  unsigned long size;
  CHECK(__builtin_add_overflow(most, 1, &result) && result == INT_MIN);
  CHECK(!__builtin_sub_overflow(300, twelve * 4, &byte) && byte == 252);
  CHECK(__builtin_mul_overflow(twelve, -1, &size) && size == -12ul);
  CHECK(__builtin_umull_overflow(size, size, &size) && size == 144);

  volatile double small = DBL_MIN / 2;
  CHECK(isinf(infinite) && isnan(invalid) && !isfinite(invalid) && !isnormal(small));
  CHECK(fpclassify(small) == FP_SUBNORMAL && fpclassify(0.0f) == FP_ZERO && signbit(-0.0L));
  CHECK(isunordered(small, invalid) && !isless(invalid, 1) && islessgreater(small, 0));

  char *scratch = __builtin_alloca(twelve);
  __builtin_prefetch(scratch, 1);
  __builtin_memcpy(scratch, "text", 5);
  CHECK(__builtin_strlen(scratch) == 4 && __builtin_fabsf(-twelve) == 12);
}
