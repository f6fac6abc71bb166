// Switches, jumps, statement expressions and cleanup functions.
#include "check.h"
#include <setjmp.h>
#include <string.h>

static int classify(long value) {
  switch (value) {
    int skipped;
  case -5 ... -1: return -1;
  default: skipped = 2; break;
  case 0: value++;
    __attribute__((fallthrough));
  case 1L << 40: return value > 1 ? 40 : 0;
  }
  return 2;
}

static int unrolled(int count) {
  int steps = 0, rounds = (count + 2) / 3;
  switch (count % 3) {
  case 0: do { steps++;
  case 2: steps++;
  case 1: steps++;
    } while (--rounds > 0);
  }
  return steps;
}

static int interpret(const char *program) {
  static void *const actions[] = {&&stop, &&add, &&twice};
  int value = 0;
  goto *actions[*program++];
add: value++; goto *actions[*program++];
twice: value *= 2; goto *actions[*program++];
stop: return value;
}

static char order[8];
static void record(char *letter) { strncat(order, letter, 1); }
static int leave_early(void) {
  __attribute__((cleanup(record))) char first = 'a';
  for (;;) {
    __attribute__((cleanup(record))) char second = 'b';
    if (!order[0]) continue;
    return strlen(order);
  }
}

#define FIRST_ABOVE(bound) \
  ({ __label__ found; int at = 0; for (;; at++) if (at * at > bound) goto found; found: at; })

static jmp_buf back;

int main(void) {
  CHECK(classify(-3) == -1 && classify(0) == 0 && classify(1L << 40) == 40 && classify(7) == 2);
  CHECK(unrolled(7) == 7 && unrolled(9) == 9 && interpret("\1\2\1\2") == 6);
  CHECK(leave_early() == 1 && !strcmp(order, "bba"));
  CHECK(FIRST_ABOVE(10) + FIRST_ABOVE(50) == 12);

  int sum = 0;
#pragma GCC unroll 2
  for (int i = 0; i < 9; i++) {
    switch (i) { case 1: continue; case 2: break; }
    sum += ({ if (i == 4) break; i; });
  }
  CHECK(sum == 5 && (sum++ ?: 9) == 5 && sum == 6);

  volatile int landings = 0;
  if (setjmp(back) < 2) longjmp(back, ++landings);
  CHECK(landings == 2);
}
