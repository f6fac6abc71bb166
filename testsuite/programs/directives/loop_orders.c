// `reverse`, `interchange`, `stripe` and `fuse` run the iterations in the standard's order.
#include <string.h>

#include "check.h"

static void orders(char *out) {
  int i;
#pragma omp reverse
  for (i = 1; i < 8; i += 3) *out++ = '0' + i;
  *out++ = i == 10 ? ' ' : '!';
#pragma omp interchange permutation(3, 1, 2)
  for (int a = 0; a < 2; a++)
    for (int b = 0; b < 2; b++)
      for (int c = 0; c < 2; c++) *out++ = '0' + 4 * a + 2 * b + c;
  *out++ = ' ';
#pragma omp stripe sizes(3)
  for (int a = 0; a < 7; a++) *out++ = '0' + a;
  *out++ = ' ';
#pragma omp fuse looprange(2, 2)
  {
    for (int a = 0; a < 2; a++) *out++ = 'x';
    for (int a = 0; a < 3; a++) {
      if (a == 1) continue;
      *out++ = 'a' + a;
    }
    for (int a = 2; a > 0; a--) *out++ = '0' + a;
  }
  *out = 0;
}

int main(void) {
  const char *expected = "741 02461357 0361425 xxa21c";
  char host[40], device[40];
  orders(host);
#pragma omp target map(from: device)
  orders(device);
  CHECK(!strcmp(host, expected) && !strcmp(device, expected));

  int sum = 0, i;
#pragma omp target teams distribute parallel for collapse(2) reduction(+: sum)
#pragma omp interchange
  for (int a = 0; a < 5; a++)
    for (int b = 0; b < 7; b++) sum += a * b;
  CHECK(sum == 210);
  // A limit that is no integer, under a variable that the region does not declare.
#pragma omp target simd reduction(+: sum)
  for (i = 0; i < 3.5; i++) sum += i;
  CHECK(sum == 216);

  long power = 3, powers[9];
  double level = 1;
#pragma omp target parallel for induction(step(2), *: power) induction(step(0.5), +: level)
  for (int a = 18; a > 0; a -= 2) powers[9 - a / 2] = power + level, power *= 2, level += 0.5;
  CHECK(powers[0] == 4 && powers[8] == 773 && power == 1536 && level == 5.5);
  char *out = host;
#pragma omp unroll partial(2) apply(reverse)
  for (int a = 0; a < 5; a++) *out++ = '0' + a;
  CHECK(!memcmp(host, "42301", 5));
}
