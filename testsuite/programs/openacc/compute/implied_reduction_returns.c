// A scalar into which `parallel` only accumulates is reduced across the gangs, and comes back. The
// standard does not promise that, so the sanitizer reports it.
// devices: cpu emu64 sm_90 gfx942
#include "check.h"

enum { N = 3000 };
static long global;

int main(void) {
  long sum = 1, listed = 0, own = 7;
  int top = 0, out[N];
#pragma acc parallel loop copy(listed) firstprivate(own)
  for (int i = 0; i < N; i++) {
    sum += i, listed += 2, own++;
    if (i % 1000 > top) top = i % 1000;
  }
  CHECK(sum == 1 + N * (N - 1) / 2 && listed == 2 * N && top == 999 && own == 7);

#pragma acc parallel num_gangs(5)
  {
#pragma acc loop gang
    for (int i = 0; i < 30; i++)
#pragma acc loop vector
      for (int j = 0; j < 100; j++) global++;
#pragma acc loop gang
    for (int i = 0; i < 30; i++) global += 10;
  }
  CHECK(global == 3300);

  // What every gang repeats counts once.
  int repeated = 1, mixed = 0, product = 1, steps = 0;
#pragma acc parallel num_gangs(6)
  {
    mixed += 1000;
#pragma acc loop gang
    for (int i = 0; i < N; i++) mixed++;
#pragma acc loop vector
    for (int j = 0; j < 4; j++) repeated++, mixed += 10, product *= 2;
#pragma acc loop seq
    for (int j = 0; j < 5; j++) steps++;
  }
  CHECK(repeated == 5 && mixed == N + 1040 && product == 16 && steps == 5);

  int rows = 0, cells = 0;
#pragma acc parallel num_gangs(2, 3)
#pragma acc loop gang(dim : 2)
  for (int i = 0; i < 7; i++) {
    rows++;
#pragma acc loop gang(dim : 1)
    for (int j = 0; j < 5; j++) cells++;
  }
  CHECK(rows == 7 && cells == 35);

  // In order, the sum also rounds as it is written.
  float large = 1 << 24;
  int in_order = 0;
#pragma acc parallel loop seq
  for (int i = 0; i < 10; i++) in_order++, large += 1;
#pragma acc serial loop
  for (int i = 0; i < 10; i++) in_order += 10;
  CHECK(in_order == 110 && large == 1 << 24);

  // A scalar that the region also reads stays each gang's own.
  sum = -1;
#pragma acc parallel loop gang
  for (int i = 0; i < 30; i++) {
    sum = i;
#pragma acc loop vector
    for (int j = 0; j < 100; j++) sum += j;
    out[i] = sum;
  }
  CHECK(sum == -1 && out[29] == 29 + 4950);
}
