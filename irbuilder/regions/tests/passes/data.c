void g(double *);

void f(double *a, int device) {
#pragma omp target enter data map(to : a[0 : 100]) device(device)
#pragma omp target data use_device_ptr(a)
  g(a);
#pragma omp target update from(a[1 : 2]) nowait
}
