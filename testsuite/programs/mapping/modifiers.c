// always, close, delete and ompx_hold, and the if and device clauses of data directives.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

int main(void) {
  int device = omp_get_default_device(), x = 1, seen = 0;

#pragma omp target data map(close, to : x)
  {
    x = 2;
#pragma omp target map(x) map(from : seen)
    seen = x, x = 3;
    CHECK(seen == 1 && x == 2);
#pragma omp target map(always, tofrom : x)
    x *= 10;
    CHECK(x == 20);
  }

#pragma omp target enter data map(to : x)
#pragma omp target enter data map(to : x)
#pragma omp target exit data map(release : x)
  CHECK(omp_target_is_present(&x, device));
#pragma omp target enter data map(to : x)
#pragma omp target exit data map(delete : x)
  CHECK(!omp_target_is_present(&x, device));

#pragma omp target data map(ompx_hold, tofrom : x)
  {
#pragma omp target exit data map(delete : x)
    CHECK(omp_target_is_present(&x, device));
  }
  CHECK(!omp_target_is_present(&x, device));

  // Where the condition is false, not even the items are evaluated.
  struct { int *data; } *missing = NULL;
  int *p = &x;
#pragma omp target enter data if (missing) map(to : missing->data[ : 1])
#pragma omp target data if (missing) map(x, missing->data[ : 1]) use_device_ptr(p)
  CHECK(p == &x && !omp_target_is_present(&x, device));

#pragma omp target data device(omp_get_initial_device()) map(x)
  CHECK(!omp_target_is_present(&x, device));

  // A region unmaps what it mapped, though the bounds have changed since.
  int data[4] = {0}, n = 4;
  p = data;
#pragma omp target data map(from : p[ : n])
  {
#pragma omp target
    p[3] = 9;
    p = NULL, n = 0;
  }
  CHECK(data[3] == 9 && !omp_target_is_present(data, device));
}
