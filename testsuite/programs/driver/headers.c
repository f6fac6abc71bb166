// The headers that the compiler brings.
#include "check.h"
#include <float.h>
#include <iso646.h>
#include <limits.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdnoreturn.h>

_Static_assert(alignof(max_align_t) == 16 and sizeof(max_align_t) == 32, "as GCC lays it out");
_Static_assert(UINT_MAX == -1u && LLONG_MIN == -LLONG_MAX - 1 && CHAR_MIN == -128, "limits");
_Static_assert(PATH_MAX > 0 && MB_LEN_MAX > 1, "the C library's limits come too");

static double second(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  va_arg(list, int);
  va_copy(copy, list);
  double value = va_arg(copy, double);
  va_end(copy);
  va_end(list);
  return value;
}

int main(void) {
  CHECK(second(2, 1, 2.5) == 2.5);
  CHECK(DBL_EPSILON == 0x1p-52 && DBL_MAX == 0x1.fffffffffffffp1023 && DBL_TRUE_MIN == 0x1p-1074);
  CHECK(FLT_EPSILON == 0x1p-23f && FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f);
  CHECK(LDBL_EPSILON == 0x1p-63L && LDBL_MIN == 0x1p-16382L);

  int sum;
  CHECK(ckd_add(&sum, INT_MAX, 1) && !ckd_mul(&sum, 6, 7) && sum == 42);

  atomic_int count = 1;
  int expected = 0;
  CHECK(atomic_fetch_add(&count, 2) == 1 && atomic_exchange(&count, 5) == 3);
  CHECK(!atomic_compare_exchange_strong(&count, &expected, 9) && expected == 5);
  atomic_store(&count, atomic_load(&count) + 1);
  CHECK(count == 6 && atomic_is_lock_free(&count));

  double values[3];
  _Atomic(double *) cursor = values;
  atomic_fetch_add(&cursor, 2);
  CHECK(cursor == values + 2);

  atomic_flag flag = ATOMIC_FLAG_INIT;
  CHECK(!atomic_flag_test_and_set(&flag) && atomic_flag_test_and_set(&flag));
  atomic_flag_clear(&flag);
  CHECK(atomic_flag_test_and_set(&flag) == false);
}
