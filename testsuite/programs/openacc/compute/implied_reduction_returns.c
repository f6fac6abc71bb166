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
