// Members that are mapped without their record share one allocation.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>
#include <stdint.h>

struct record {
  long before[4];
  char tag;
  int between;
  _Alignas(32) double values[4];
  struct { int x, y; } inner;
  long after[4];
};

int main(void) {
  int device = omp_get_default_device(), aligned = 0;
  struct record r = {.tag = 'a', .between = 1, .values = {1, 2, 3, 4}, .inner = {5, 6}};

#pragma omp target map(from : r.inner.y, aligned) map(r.values[1 : 2]) map(to : r.tag)
  {
    r.inner.y = r.tag;
    r.values[2] += r.values[1];
    r.tag = 'b';
    aligned = (uintptr_t)r.values % 32 == 0;
  }
  CHECK(aligned && r.tag == 'a' && r.between == 1);
  CHECK(r.values[2] == 5 && r.inner.x == 5 && r.inner.y == 'a');

  struct record *p = &r;
#pragma omp target enter data map(to : p->inner.x, p->tag)
  CHECK(omp_target_is_present(&r.tag, device) && omp_target_is_present(&r.inner.x, device));
  CHECK(!omp_target_is_present(r.before, device) && !omp_target_is_present(r.after, device));
#pragma omp target map(p->tag, p->inner.x)
  p->inner.x += p->tag;
  CHECK(r.inner.x == 5);
#pragma omp target exit data map(from : p->inner.x) map(release : p->tag)
  CHECK(r.inner.x == 5 + 'a' && !omp_target_is_present(&r.tag, device));

  // A member that the region names beside the listed ones is mapped too.
#pragma omp target map(to : r.tag)
  r.after[3] = r.before[0] + r.tag;
  CHECK(r.after[3] == 'a');
#pragma omp target map(to : p->tag)
  p->between += p->after[3] - p->tag + 1;
  CHECK(r.between == 2);
}
