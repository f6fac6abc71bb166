// Numbered operands, wide strings, `long double`, `%n` and the count are as on the host.
// prints: two 1 3.50 two [   1]
// prints: wide|wi|c
// prints: 9223372036854775809
// prints: abcdefgh
#include "check.h"
#include <wchar.h>

int main(void) {
  int counts[70], early = 0, total = 0;
  struct { signed char count, after; } small = {0, 9};
  long late = -1;
#pragma omp target map(early, small, late, total)
  {
    printf("%2$s %1$d %3$.2Lf %2$s [%1$*4$d]\n", 1, "two", 3.5L, 4);
    printf("%ls|%.2ls|%lc\n", L"wide", L"wide", (wint_t)L'c');
    printf("%.0Lf\n", 9223372036854775809.0L);
    total = printf("ab%ncd%hhn%s%ln\n", &early, &small.count, "efgh", &late);
  }
  CHECK(early == 2 && small.count == 4 && small.after == 9 && late == 8 && total == 9);
#pragma omp target teams distribute parallel for map(from : counts)
  for (int i = 0; i < 70; i++)
    counts[i] = printf("%*g\n", i, 0.25);
  for (int i = 0; i < 70; i++)
    CHECK(counts[i] == (i < 4 ? 4 : i) + 1);
}
