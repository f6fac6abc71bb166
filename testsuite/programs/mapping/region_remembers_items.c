// A data region unmaps what it mapped, though the pointers that led there have changed since.
#include <omp.h>

#include "check.h"

enum { N = 4 };
struct field { int n, *data; };
#pragma omp declare mapper(struct field f) map(f.data[0:f.n]) map(to : f)

static void fill(int *p, int value) {
#pragma omp target
  for (int i = 0; i < N; i++) p[i] = value;
}

int main(void) {
  int a[N] = {0}, b[N] = {0}, c[N] = {0}, *rows[] = {a, b}, lengths[] = {N, N};
#pragma omp target data map(iterator(k = 0 : 2), tofrom : rows[k][0:lengths[k]])
  {
    fill(a, 1), fill(b, 2);
    rows[0] = c, lengths[1] = 1;
  }
  CHECK(a[N - 1] == 1 && b[N - 1] == 2 && c[0] == 0);

  struct field field = {N, a};
#pragma omp target data map(field)
  {
    fill(a, 3);
    field.data = c, field.n = 1;
  }
  CHECK(a[N - 1] == 3 && !omp_target_is_present(a, omp_get_default_device()));
}
