// The reductions that Ferry supplies hold under the sanitizer too, which only reports their absence.
// env: FERRY_SANITIZE_IGNORE=races
#include "check.h"

#define N 2000

int main(void) {
  static double v[N];
  double in_kernels = 0, in_parallel = 0, in_gang = 0;
  for (int i = 0; i < N; i++) v[i] = 1;

#pragma acc kernels loop independent copyin(v)
  for (int i = 0; i < N; i++) in_kernels += v[i];
  CHECK(in_kernels == N);

#pragma acc parallel loop copyin(v)
  for (int i = 0; i < N; i++) in_parallel += v[i];
  CHECK(in_parallel == N);

#pragma acc parallel loop gang copyin(v) reduction(+: in_gang)
  for (int row = 0; row < N / 100; row++) {
    double sum = 0;
#pragma acc loop vector
    for (int i = 0; i < 100; i++) sum += v[100 * row + i];
    in_gang += sum;
  }
  CHECK(in_gang == N);
}
