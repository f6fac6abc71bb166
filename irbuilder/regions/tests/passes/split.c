void f(int n, float *restrict a, float *restrict s) {
#pragma acc kernels
  for (int i = 1; i < n; i++) {
    a[i] *= 2;
    s[i] = s[i - 1] + a[i];
  }
}
