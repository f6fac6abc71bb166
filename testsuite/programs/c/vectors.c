// GNU vectors.
#include "check.h"

typedef int ints __attribute__((vector_size(16)));
typedef float floats __attribute__((vector_size(16)));

static floats scaled(floats values, float factor) { return values * factor + 1; }
static const ints ramp = {0, 1, 2, 3};

int main(void) {
  ints numbers = (ramp << 1) - (ints){1};
  CHECK(numbers[0] == -1 && numbers[3] == 6 && (-numbers)[1] == -2 && (~numbers)[0] == 0);
  numbers[1] += 8;
  numbers %= 7;
  ints above = numbers > 3;
  CHECK(above[0] == 0 && above[1] == 0 && above[2] == -1);

  floats reals = scaled(__builtin_convertvector(ramp, floats), 0.5f);
  CHECK(reals[3] == 2.5f && ((ints)reals)[0] == 0x3f800000 && (reals == 1)[0] == -1);
  ints picked = __builtin_shufflevector(ramp, numbers, 3, 7, 0, 4);
  CHECK(picked[0] == 3 && picked[1] == 6 && picked[3] == -1);
}
