// async and wait, on every kind of construct.
#include "check.h"
#include <openacc.h>

int main(void) {
  enum { N = 500 };
  static int a[N], b[N], sum[N];

#pragma acc enter data create(a) async(1)
#pragma acc enter data create(b) async
  for (int step = 1; step <= 3; step++) {
#pragma acc parallel loop present(a) async(1)
    for (int i = 0; i < N; i++)
      a[i] = (step == 1 ? 0 : a[i]) + step;
  }
#pragma acc parallel loop present(b) async
  for (int i = 0; i < N; i++)
    b[i] = i;
#pragma acc wait(acc_async_noval) async(2)
#pragma acc data copyout(sum) async(2) wait(1)
#pragma acc parallel loop present(a, b) async(2)
  for (int i = 0; i < N; i++)
    sum[i] = a[i] + b[i];
#pragma acc wait(devnum : 0 : queues : 1, 2)
  CHECK(sum[N - 1] == N + 5);

#pragma acc update self(a) async(3)
#pragma acc exit data copyout(b) delete(a) async(4) wait
#pragma acc wait
  CHECK(a[7] == 6 && b[7] == 7 && acc_async_test_all());

  // With no `wait`, the copy at the region's end still comes last.
#pragma acc data copy(a)
  for (int step = 0; step < 20; step++) {
#pragma acc parallel loop async(5)
    for (int i = 0; i < N; i++)
      a[i]++;
  }
  CHECK(a[0] == 26 && a[N - 1] == 26);
}
