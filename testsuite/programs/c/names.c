// Scopes, the grammar's dependence on typedefs, and the encodings of literals.
#include "check.h"
#include <string.h>
#include <uchar.h>
#include <wchar.h>

typedef int number;
struct tag { number number; };
enum { FIRST = 3, SECOND, THIRD = SECOND * 2 };
int outer = 1;

static int hides(long number) { return sizeof(number); }

int main(void) {
  CHECK(hides(0) == 8 && THIRD == 8);
  {
    number number = 2, product = number * number;
    struct tag;
    struct user { struct tag *inner; };
    struct tag { char text[3]; };
    CHECK(product == 4 && sizeof *((struct user *)0)->inner == 3);
  }
  for (char number = 0; number < 1; number++) CHECK(sizeof number == 1);
number:;
  number outer = sizeof(struct tag);
  {
    extern int outer;
    CHECK(outer == 1);
  }
  __auto_type inferred = &outer;
  CHECK(*inferred == 4 && 1 ["ab"] == 'b');

  CHECK(!memcmp("\x41\101\n" "\u00e9", "AA\012\xc3\xa9", 6) && sizeof "a\0b" == 4);
  static const char16_t pair[] = u"\U0001F600" "é";
  wchar_t wide[] = L"é€";
  CHECK(sizeof pair == 8 && pair[0] == 0xd83d && pair[2] == 0xe9);
  CHECK(wcslen(wide) == 2 && wide[1] == L'€' && U'€' == 0x20ac);
}
