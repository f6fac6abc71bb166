float f(int n, float *a) {
  int i;
  float t, last, pair[2];
#pragma acc kernels
  for (i = 0; i < n; i++) {
    t = last = a[i];
    pair[0] = t, pair[1] = -t;
    a[i] = pair[i & 1];
  }
  return last;
}
