// A pointer without a section stands for the data that is present behind it, unless it is on the
// device itself.
// env: FERRY_SANITIZE_IGNORE=stale
#include <openacc.h>

#include "check.h"

enum { N = 100 };
struct vector { int n; double *data; };
static double *global;

static void twice(double *p, double *absent) {
#pragma acc parallel loop present(p, absent)
  for (int i = 0; i < N; i++) p[i] *= absent ? 0 : 2;
}

static void swap_and_add(double *a, double *b) {
#pragma acc data present(a, b)
  for (int step = 0; step < 3; step++) {
#pragma acc kernels
    for (int i = 0; i < N; i++) b[i] = a[i] + 1;
    double *old = a;
    a = b, b = old;
  }
}

static void add_one(double *p) {
#pragma acc data copy(p) // warning: what it points at must be on the device already
#pragma acc parallel loop
  for (int i = 0; i < N; i++) p[i]++;
}

static void negate(struct vector *v) {
#pragma acc declare present(v)
#pragma acc parallel loop present(v->data)
  for (int i = 0; i < v->n; i++) v->data[i] *= -1;
}

int main(void) {
  double *a = malloc(N * sizeof *a), *b = malloc(N * sizeof *b);
  for (int i = 0; i < N; i++) a[i] = i;
#pragma acc enter data copyin(a[0:N]) create(b[0:N])
  twice(a, NULL);
  CHECK(a[7] == 7);
#pragma acc update self(a)
  CHECK(a[7] == 14 && a[N - 1] == 2 * (N - 1));
  a[7] = 0;
#pragma acc update device(a)
  swap_and_add(a, b);
  add_one(b);
  global = b;
#pragma acc serial present(global)
  global[0] = -1;
#pragma acc exit data delete(a) copyout(b)
  CHECK(!acc_is_present(a, 1) && !acc_is_present(b, 1));
  CHECK(b[0] == -1 && b[7] == 4 && b[8] == 20);

  struct vector v = {N, b};
#pragma acc enter data copyin(v, v.data[0:N])
  negate(&v);
#pragma acc update self(v.data) // warning: is the pointer itself
#pragma acc exit data copyout(v.data[0:N])
  CHECK(b[8] == -20 && !acc_is_present(b, 1) && acc_is_present(&v, sizeof v));
#pragma acc exit data copyout(v)
  CHECK(v.data == b);

  // The standard's meaning holds for a pointer that is on the device, or that a kernel sets.
#pragma acc enter data copyin(a)
#pragma acc enter data copyin(a[0:N])
#pragma acc exit data delete(a)
  CHECK(acc_is_present(a, 1) && !acc_is_present(&a, sizeof a));
  double *found = NULL;
#pragma acc serial copy(found) present(a)
  found = a + 3;
  CHECK(found == acc_deviceptr(a + 3));
}
