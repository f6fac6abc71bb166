#include "twins.h"
#include <openacc.h>

struct grid { int n; double *values; };

static void member(void) {
  struct grid grid = {N, calloc(N, sizeof(double))};
#pragma acc serial copy(grid) EITHER(, copy(grid.values[0:N]))
  grid.values[1] = 1; // member: the device writes `grid.values` through a host pointer
  free(grid.values);
}

static void section(void) {
  double *a = calloc(N, sizeof *a);
#pragma acc parallel loop copy(a[0:EITHER(N - 1, N)])
  for (int i = 0; i < N; i++)
    a[i] = i; // section: the device writes `a` outside its mapped section
  free(a);
}

static void unmapped(void) {
  double a[N] = {0}, first;
  double *kept = acc_copyin(a, sizeof a);
  EITHER(acc_delete(a, sizeof a), );
#pragma acc serial deviceptr(kept) copyout(first)
  first = kept[0]; // unmapped: the device reads `kept` after it was unmapped
  acc_delete(a, sizeof a);
}

static void freed(void) {
  int *p = acc_malloc(N * sizeof *p);
  EITHER(acc_free(p), );
#pragma acc serial deviceptr(p)
  p[3] = 1; // freed: the device writes `p` after it was freed
  acc_free(p);
}

static void unwritten(void) {
  double a[N] = {0};
#pragma acc parallel loop EITHER(copyout, copy)(a)
  for (int i = 0; i < N; i++)
    a[i] += 1; // unwritten: the device reads `a`, which nothing has written
}

static void old_input(void) {
  double a[N] = {0}, b;
#pragma acc data copyin(a)
  {
    a[5] = 1;
#pragma acc update device(a) if(EITHER(0, 1))
#pragma acc serial copyout(b)
    b = a[5]; // old_input: the device reads `a`, which the host has since changed
  }
}

static void old_output(void) {
  double a[N] = {0};
#pragma acc data copy(a)
  {
#pragma acc kernels
    for (int i = 0; i < N; i++)
      a[i] = 1;
#pragma acc update self(a) if(EITHER(0, 1))
    sink = a[6]; // old_output: the host reads `a`, which the device has since changed
  }
}

static void no_reduction(void) {
  long sums[2] = {0};
#pragma acc parallel loop EITHER(, reduction(+: sums))
  for (int i = 0; i < N; i++)
    sums[1] += i; // no_reduction: the device's threads race on `sums`
}

static void no_inner_reduction(void) {
  int sum = 0;
#pragma acc parallel copy(sum)
#pragma acc loop vector EITHER(, reduction(+: sum))
  for (int i = 0; i < N; i++)
    sum += i; // no_inner_reduction: the device's threads race on `sum`
  // Where the compiler decides what is parallel, the reduction is its own to find.
#pragma acc kernels
  for (int i = 0; i < N; i++)
    sum -= i;
}

static void no_private(void) {
  double a[N], pair[2];
#pragma acc parallel loop copyout(a) EITHER(create, private)(pair)
  for (int i = 0; i < N; i++) {
    pair[0] = i; // no_private: the device's threads race on `pair`
    a[i] = pair[0];
  }
}

static void no_atomic(void) {
  int bins[7] = {0};
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    EITHER(, _Pragma("acc atomic"))
    bins[i % 7]++; // no_atomic: the device's threads race on `bins`
  }
}

int main(int count, char **arguments) {
  RUN(member); RUN(section); RUN(unmapped); RUN(freed); RUN(unwritten);
  RUN(old_input); RUN(old_output); RUN(no_reduction); RUN(no_private); RUN(no_atomic);
  RUN(no_inner_reduction);
}
