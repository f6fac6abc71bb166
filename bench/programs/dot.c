// A dot product: one reduction over the whole device.
// env: BENCH_LARGE=1
#include "dot.h"

int main(void) {
  int n = size(1 << 21, 1 << 27);
  double *a = ARRAY(double, n), *b = ARRAY(double, n), sum = 0;
  for (int i = 0; i < n; i++)
    a[i] = i % 4, b[i] = 2;
  double *sent_a = SEND(a, n), *sent_b = SEND(b, n);
  MEASURE("dot", sum = dot(n, sent_a, sent_b));
  CHECK(sum == 3.0 * n);
}
