// Every operator, over types of each size, across teams and partial warps.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <complex.h>
#include <limits.h>
#include <math.h>

enum { N = 1000 };

int main(void) {
  signed char most = SCHAR_MIN;
  unsigned short least = USHRT_MAX;
  unsigned bits = ~0u;
  long any = 0, odd = 0;
  __int128 wide = 1;
  float lowest = -INFINITY;
  double product = 3;
  double complex turn = 1;
  _Bool all = 1, some = 0;
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(70) \
    reduction(max : most, lowest) reduction(min : least) reduction(& : bits)   \
    reduction(| : any) reduction(^ : odd) reduction(+ : wide, turn)            \
    reduction(* : product) reduction(&& : all) reduction(|| : some)
  for (int i = 0; i < N; i++) {
    most = -1 - i % 100 > most ? -1 - i % 100 : most;
    least = i + 40000 < least ? i + 40000 : least;
    bits &= ~(1u << i % 20);
    any |= 1L << i % 50;
    odd ^= i == 77 ? 5 : 2;
    wide += (__int128)i << 80;
    product *= i % 100 ? 1 : 2;
    turn += I;
    all = all && i < N;
    some = some || i == N - 1;
  }
  CHECK(most == -1 && least == 40000 && bits == 0xfff00000 && any == (1L << 50) - 1);
  CHECK(odd == 7 && wide == ((__int128)499500 << 80) + 1 && lowest == -INFINITY);
  CHECK(product == 3072 && turn == 1 + N * I && all && some);

  // More teams than one has threads, and sums whose last bits depend on the order.
  float sums[2] = {0, 0};
  for (int run = 0; run < 2; run++) {
#pragma omp target teams distribute parallel for num_teams(50) thread_limit(33) reduction(+ : sums[run])
    for (int i = 0; i < 5000; i++)
      sums[run] += 1.0f / (i + 1);
  }
  CHECK(sums[0] == sums[1] && fabsf(sums[0] - 9.0945f) < 1e-3f);
}
