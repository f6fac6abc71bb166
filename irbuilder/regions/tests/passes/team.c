void f(int *a, int m) {
#pragma omp target is_device_ptr(a)
  {
    int n = 2 * m;
    a[0] = n;
#pragma omp parallel
    a[1] = a[0] + n;
  }
}
