void f(void) {
  int a[4];
#pragma omp target data map(a) use_device_addr(a)
#pragma omp target
  a[0] = 1;
}
