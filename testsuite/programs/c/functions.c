// Variadic, old-style and inline functions, and records that are passed by value.
#include "check.h"
#include <stdarg.h>
#include <string.h>

struct pair { double real; long whole; };
struct big { char text[40]; };

static double total(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  double sum = va_arg(copy, int);
  for (; *kinds; kinds++) switch (*kinds) {
    case 'i': sum += va_arg(list, int); break;
    case 'd': sum += va_arg(list, double); break;
    case 'L': sum += va_arg(list, long double); break;
    case 'p': sum += va_arg(list, struct pair).whole; break;
    case 'b': sum += va_arg(list, struct big).text[39]; break;
  }
  va_end(copy);
  va_end(list);
  return sum;
}

static double old_style();
static double old_style(letter, factor, count) float factor; char letter; {
  return sizeof letter + sizeof factor + letter * factor * count;
}

inline int doubled(int value) { return 2 * value; }
extern int doubled(int);

static struct big filled(char letter) {
  struct big made;
  memset(&made, letter, sizeof made);
  return made;
}

static int (*choose(int which))(int) { return which ? doubled : abs; }

int target(void) { return 3; }
int renamed(void) __attribute__((alias("target")));
int by_symbol(void) __asm__("target");
int absent(void) __attribute__((weak));

static int constructed;
__attribute__((constructor(200))) static void second(void) { constructed *= 10; }
__attribute__((constructor(101))) static void first(void) { constructed += 4; }

typedef union { int *number; char *text; } either __attribute__((transparent_union));
static int is_null(either pointer) { return !pointer.text; }

static void on_a_page(void) __attribute__((aligned(4096)));
static void on_a_page(void) {}

extern int later[];
static int peek(void) { return later[1]; }
int later[] = {1, 2}, tentative, tentative;

int main(void) {
  CHECK(total("idLpb", (char)1, 2.5f, 3.0L, (struct pair){0, 4}, filled(5)) == 16.5);
  CHECK(total("iiiiiiipd", 1, 1, 1, 1, 1, 1, 1, (struct pair){0, 4}, 0.5) == 12.5);
  CHECK(old_style(2, 1.5, 3) == 14 && filled('x').text[7] == 'x');
  CHECK(choose(1)(-4) == -8 && (***choose(0))(-4) == 4);
  CHECK(renamed() == 3 && by_symbol() == 3 && !absent && constructed == 40);
  CHECK(!is_null(&tentative) && is_null(0) && peek() == 2 && !strcmp(__func__, "main"));
  void (*volatile placed)(void) = on_a_page;
  CHECK(__alignof__(on_a_page) == 4096 && (unsigned long)placed % 4096 == 0);
}
