// Arguments, results and jumps that a device must treat as the host does.
#include "check.h"
#include <stdarg.h>

struct mixed { float x; char tag; double y; };
struct large { long words[5]; };
typedef float quad __attribute__((vector_size(16)));

static double add_list(int count, va_list list) {
  double sum = 0;
  while (count--) {
    sum += va_arg(list, int);
    struct mixed mixed = va_arg(list, struct mixed);
    sum += mixed.x + mixed.tag + mixed.y + va_arg(list, struct large).words[4];
    sum += va_arg(list, quad)[3];
  }
  return sum;
}

static double add_twice(int count, ...) {
  va_list list, again;
  va_start(list, count);
  va_copy(again, list);
  double sum = add_list(count, list) + add_list(count, again);
  va_end(again);
  va_end(list);
  return sum;
}

static struct large bump(struct large large, struct mixed by) {
  large.words[4] += by.tag;
  return large;
}

static void count_exit(int **exits) { ++**exits; }

static int leave_by(int route) {
  int exits = 0;
  for (int pass = 0; pass < 3; pass++) {
    __attribute__((cleanup(count_exit))) int *guard = &exits;
    switch (route) {
    case 0: continue;
    case 1 ... 1000: goto out;
    }
    break;
  }
out:
  return exits;
}

static double compute(int one) {
  struct mixed mixed = {1.5f, one, 2.25};
  struct large large = {{[4] = 10}};
  quad lanes = {0, 0, 0, 4};
  double _Complex z = (one + 2.0i) * (3 - one * 1.0i) / (one + 1.0i);
  double sum = add_twice(2, 1, mixed, large, lanes, 2, mixed, bump(large, mixed), lanes * 2);
  return sum + large.words[4] + __real__ z + __imag__ z + 100 * leave_by(one - 1) +
         1000 * leave_by(500 * one) + 10000 * leave_by(-one);
}

int main(int count, char **arguments) {
  double on_device = 0;
#pragma omp target map(from : on_device)
  on_device = compute(count);
  CHECK(compute(count) == 91 + 10 + 5 + 11300 && on_device == compute(count));
}
