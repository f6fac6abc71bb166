// What C23 adds.
// flags: -std=c23
#include "check.h"
#include <stdarg.h>

enum small : unsigned char { LOW, HIGH = 255 };
constexpr int length = 1'000 / 0b1010;
static_assert(sizeof(enum small) == 1 && sizeof HIGH == 1 && length == 100);
static_assert(sizeof(true) == 1 && alignof(long) == 8 && u8'a' == 97);

[[nodiscard]] static int first(int value, [[maybe_unused]] int) { return value; }

static int only_variadic(...) {
  va_list list;
  va_start(list);
  int value = va_arg(list, int);
  va_end(list);
  return value;
}

int main() {
  int zeros[length] = {}, count = first(3, 4);
  double varying[count] = {};
  const auto half = 0.5f;
  typeof_unqual(half) copy = half;
  copy *= 2;
  bool is_null = (int *)nullptr == nullptr;
  CHECK(zeros[99] == 0 && varying[2] == 0 && copy == 1 && is_null && only_variadic(6) == 6);
  switch (count) {
  case 3:
    int declared = 1;
    CHECK(declared);
    [[fallthrough]];
  default:
  }
}
