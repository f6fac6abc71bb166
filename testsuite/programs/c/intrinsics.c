// A file that needs what only Clang has is compiled by it, and keeps its directives.
#include "check.h"
#include <immintrin.h>

static int calls;

__attribute__((target("ssse3"))) static int magnitudes(const int *values, int count) {
  int total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < count; i += 4) {
    __m128i lanes = _mm_abs_epi32(_mm_loadu_si128((const __m128i *)&values[i]));
    total += _mm_cvtsi128_si32(lanes);
  }
  return total;
}

int main(void) {
  const int count = 16;
  static int values[16];
  struct { int low, high; } range = {-8, 8};
#pragma omp target teams loop map(from : values) map(calls) firstprivate(count)
  for (int i = 0; i < count; i++) {
    values[i] = range.low + i;
#pragma omp atomic
    calls++;
  }
  unsigned _BitInt(3) wrapped = 7;
  CHECK(magnitudes(values, count) == 8 + 4 + 0 + 4 && calls == 16 && ++wrapped == 0);
}
