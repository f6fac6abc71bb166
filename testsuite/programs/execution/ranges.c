// Empty, huge, downward, unsigned and pointer ranges, in fused and in team kernels.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <limits.h>
#include <stdint.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define SAME(value, ...)                                                       \
  do {                                                                         \
    uint64_t want = 0, fused = 0, chunked = 0;                                 \
    for (__VA_ARGS__)                                                          \
      want += 3 * (uint64_t)(value) + 1;                                       \
    PRAGMA(omp target teams distribute parallel for reduction(+ : fused))      \
    for (__VA_ARGS__)                                                          \
      fused += 3 * (uint64_t)(value) + 1;                                      \
    PRAGMA(omp target teams distribute parallel for reduction(+ : chunked)     \
           num_teams(3) dist_schedule(static, 5) schedule(static, 2))          \
    for (__VA_ARGS__)                                                          \
      chunked += 3 * (uint64_t)(value) + 1;                                    \
    CHECK(fused == want && chunked == want);                                   \
  } while (0)

int main(int argc, char **argv) {
  int none = argc - 1, three = argc + 2;
  SAME(i, int i = 5; i < none; i++);
  SAME(i, int i = 100; i >= -100; i -= three);
  SAME(i, int i = INT_MIN; i < INT_MAX - (1 << 28); i += 1 << 27);
  SAME(i, long i = LONG_MAX; i > LONG_MIN / 2; i -= LONG_MAX / 16);
  SAME(i, unsigned i = 50; i > 2; i -= three);
  SAME(i, unsigned char i = 250; i != 4; i++);
  SAME(i, short i = -300; i <= 300L; i += 7);

  int numbers[100];
  for (int i = 0; i < 100; i++)
    numbers[i] = i;
  SAME(*p, int *p = numbers + 99; p > numbers + 3; p -= three);
  SAME(*p, int *p = numbers; p != numbers + 100; ++p);

  int untouched = 1;
#pragma omp target teams distribute parallel for map(untouched)
  for (int i = 0; i < none; i++)
    untouched = 0;
  CHECK(untouched);
}
