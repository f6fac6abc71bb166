// Sizes, offsets and bit-fields follow the System V ABI, under packing and alignment too.
#include "check.h"
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct mixed { char tag; double value; short count; };
struct __attribute__((packed)) packed { char tag; int value; long wide : 40; };
#pragma pack(push, 2)
struct halves { char tag; long value; };
#pragma pack(pop)
struct raised { char tag; _Alignas(32) char value; };
struct straddling { char low : 5, high : 5; int : 0; char next; long : 7; };
struct bits { unsigned small : 3; int sign : 4; _Bool flag : 1; unsigned long wide : 40; };
enum __attribute__((packed)) tiny { TINY = 200 };
enum large { LARGE = 1L << 40 };
typedef int loose __attribute__((aligned(1)));

_Static_assert(sizeof(struct mixed) == 24 && offsetof(struct mixed, count) == 16, "");
_Static_assert(sizeof(struct packed) == 10 && _Alignof(struct packed) == 1, "");
_Static_assert(sizeof(struct halves) == 10 && offsetof(struct halves, value) == 2, "");
_Static_assert(sizeof(struct raised) == 64 && offsetof(struct raised, value) == 32, "");
_Static_assert(sizeof(struct straddling) == 6 && offsetof(struct straddling, next) == 4, "");
_Static_assert(sizeof(enum tiny) == 1 && sizeof(enum large) == 8 && sizeof LARGE == 8, "");
_Static_assert(sizeof(struct {}) == 0 && _Alignof(loose) == 1, "");

static struct bits stored = {5, -3, 1, 0xfedcba9876};

int main(void) {
  uint64_t image;
  memcpy(&image, &stored, sizeof image);
  CHECK(image == 0xfedcba9876ed);

  struct bits bits = stored;
  CHECK(bits.small - 6 < 0 && bits.sign == -3 && bits.wide == 0xfedcba9876);
  CHECK((bits.small = 9) == 1 && (bits.sign = 15) == -1 && (bits.flag = 2) == 1);
  CHECK((bits.small += 7) == 0 && bits.small-- == 0 && bits.small == 7 && --bits.sign == -2);
  CHECK(bits.wide == 0xfedcba9876);

  struct packed row[2] = {{1, 2, -3}, {4, 5, 6}};
  row[1].value += row[0].wide;
  CHECK(row[1].value == 2 && row[1].wide == 6);

  _Alignas(64) char buffer[8] = {0};
  *(loose *)(buffer + 1) = 0x01020304;
  CHECK((uintptr_t)buffer % 64 == 0 && buffer[1] == 4);

  union { float real; uint32_t word; } pun = {1.0f};
  CHECK(pun.word == 0x3f800000);
}
