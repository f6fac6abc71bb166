// Promotions, the usual arithmetic conversions, and the types of constants.
#include "check.h"
#include <limits.h>

#define HAS_TYPE(value, type) _Generic((value), type: 1, default: 0)

_Static_assert(HAS_TYPE(2147483647, int) && HAS_TYPE(2147483648, long), "");
_Static_assert(HAS_TYPE(0x80000000, unsigned) && HAS_TYPE(1ull, unsigned long long), "");
_Static_assert(HAS_TYPE('a', int) && HAS_TYPE(1.f, float) && HAS_TYPE(0x1p-2L, long double), "");
_Static_assert(HAS_TYPE((char)1 + (short)1, int) && HAS_TYPE(1u + 1L, long), "");
_Static_assert(HAS_TYPE(1ul + 1LL, unsigned long long) && HAS_TYPE((char)1 << 1L, int), "");
_Static_assert(-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4 && !(-1 < 1u), "");
_Static_assert(017 == 15 && 0b101 == 5 && '\377' == -1 && 'ab' == 0x6162, "");

static int calls;
static int next(void) { return calls++; }

int main(void) {
  volatile int minus_seven = -7, two = 2;
  CHECK(minus_seven / two == -3 && minus_seven % two == -1 && minus_seven >> 1 == -4);
  CHECK(minus_seven > (unsigned)two && (unsigned char)minus_seven == 249);

  unsigned char byte = 255;
  CHECK(byte + 1 == 256 && ++byte == 0 && byte-- == 0 && byte == 255 && ~byte == -256);
  short narrow = 1;
  narrow += 1.75;
  narrow <<= 14;
  CHECK(narrow == SHRT_MIN);

  _Bool flag = 0.25;
  CHECK(flag == 1 && ++flag == 1 && (flag -= 1) == 0 && --flag == 1);

  int counts[3] = {0};
  counts[next()] += 5;
  counts[next()]++;
  CHECK(calls == 2 && counts[0] == 5 && counts[1] == 1);
  CHECK((0 && next()) == 0 && (3 || next()) == 1 && (next(), calls) == 3);

  volatile unsigned long long large = ULLONG_MAX;
  CHECK((double)large == 0x1p64 && (unsigned long long)(large * 0.75) == 3ull << 62);
  volatile float tenth = 0.1f;
  CHECK(tenth != 0.1 && tenth == (float)0.1 && 0.1L != 0.1);

  __int128 wide = (__int128)large * 1000;
  CHECK(wide / 1000 == large && wide >> 64 == 999 && -wide < 0);
  static const unsigned __int128 top = (unsigned __int128)1 << 127;
  _Static_assert(((unsigned __int128)-1 / 2 >> 126) == 1, "");
  CHECK(top > 1 && (double)top == 0x1p127);
}
