// Every form of `atomic` computes what the plain statement would, on the host and on a device.
#include "check.h"

struct Packed { unsigned low : 5, high : 9; };

static int next(int *calls) { return ++*calls; }

static int forms(void) {
  int wrong = 0, x = 10, v = 0, r = 0, calls = 0, cells[3] = {0};
  double real = 1.5;
  unsigned char byte = 250;
  int *cursor = cells;
  struct Packed packed = {31, 7};
#pragma omp atomic
  x = 100 - x;
#pragma omp atomic update seq_cst
  x = x + 2 + 3;
#pragma omp atomic
  x *= 0.5;
  wrong += x != 47;
#pragma omp atomic
  byte += 10;
#pragma omp atomic
  cursor++;
#pragma omp atomic
  packed.low += 2;
  wrong += byte != 4 || cursor != cells + 1 || packed.low != 1 || packed.high != 7;
#pragma omp atomic
  cells[next(&calls)] += 5;
  wrong += calls != 1 || cells[1] != 5;

#pragma omp atomic capture
  v = x++;
  wrong += v != 47;
#pragma omp atomic capture acq_rel
  v = x <<= 1;
  wrong += v != 96;
#pragma omp atomic capture
  { v = x; x = 3; }
  wrong += v != 96 || x != 3;
#pragma omp atomic capture
  { real /= 2; v = real; }
  wrong += v != 0 || real != 0.75;
#pragma omp atomic write release
  real = x;
#pragma omp atomic read acquire
  v = real;
  wrong += v != 3;

#pragma omp atomic compare
  x = x < 8 ? 8 : x;
#pragma omp atomic compare
  if (2.5 < real) { real = 2.5; }
  wrong += x != 8 || real != 2.5;
#pragma omp atomic compare capture
  if (x == 7) { x = 1; } else { v = x; }
  wrong += x != 8 || v != 8;
#pragma omp atomic compare capture fail(relaxed)
  { r = x == 8; if (r) { x = 1; } }
  wrong += x != 1 || r != 1;
#pragma omp atomic compare capture
  { if (real == 2.5) { real = 6; } v = real; }
  wrong += v != 6;
  // The comparison is C's: -0.0 equals 0.0, though their bits differ.
  real = -0.0;
#pragma omp atomic compare
  if (real == 0.0) { real = 1; }
  return wrong + (real != 1);
}

int main(void) {
  CHECK(forms() == 0);
  int wrong = -1, highest = 0;
  double sum = 0;
#pragma omp target map(from: wrong)
  wrong = forms();
  CHECK(wrong == 0);
#pragma omp target teams distribute parallel for map(highest, sum)
  for (int i = 0; i < 500; i++) {
#pragma omp atomic compare
    if (highest < i) { highest = i; }
#pragma omp atomic
    sum += i;
  }
  CHECK(highest == 499 && sum == 124750);

  struct Packed bits = {30, 1};
#pragma omp atomic capture
  sum = bits.low += 3;
  CHECK(sum == 1 && bits.high == 1);
}
