void f(int n, float *a) {
#pragma acc kernels num_workers(4)
#pragma acc loop independent gang(n) vector(64)
  for (int i = 0; i < n; i++) a[i] = 0;
}
