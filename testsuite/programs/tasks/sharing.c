// What a task copies when it is made, and what it shares.
#include "check.h"
#include <omp.h>
#include <stdint.h>

static int global = 3;
struct wide { _Alignas(128) long first; char rest[300]; };

static long fibonacci(int n) {
  long a, b;
  if (n < 2) return n;
#pragma omp task shared(a) final(n < 10) mergeable
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 8) untied priority(n)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void copies(int n) {
  int rows[n][n + 1], gate = 0, seen = 0, scratch = 9;
  char odd = 'x';
  struct wide wide = {.first = 5};
  long double fraction = 1.5L;
  rows[n - 1][n] = 7;
#pragma omp task depend(out : gate)
  ;
#pragma omp task depend(in : gate) firstprivate(global) private(scratch) shared(seen) \
    allocate(omp_default_mem_alloc : fraction) firstprivate(fraction)
  {
    scratch = rows[n - 1][n] + wide.first + global + odd + 2 * fraction;
    seen = (uintptr_t)&wide % 128 == 0 && sizeof rows == n * (n + 1) * sizeof(int) ? scratch : -1;
    rows[n - 1][n] = global = 100;
  }
  rows[n - 1][n] = wide.first = global = odd = fraction = 0;
#pragma omp taskwait
  CHECK(seen == 7 + 5 + 3 + 'x' + 3 && scratch == 9 && global == 0 && rows[n - 1][n] == 0);
}

int main(void) {
  long answer = 0;
  int step = 2, total = 0;
#pragma omp parallel num_threads(4)
#pragma omp single
  {
    answer = fibonacci(20);
    copies(5);
#pragma omp task final(1)
#pragma omp task
    CHECK(omp_in_final() && omp_in_explicit_task());
  }
  CHECK(answer == 6765);

  // These outlive the threads that made them, and still see the region's variables.
#pragma omp parallel num_threads(3)
  for (int i = 0; i < 100; i++) {
#pragma omp task
    {
#pragma omp taskyield
#pragma omp atomic
      total += i * step;
    }
  }
  CHECK(total == 3 * 9900);
}
