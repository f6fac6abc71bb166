// target: cpu
void f(float *a) {
#pragma omp target teams distribute parallel for is_device_ptr(a)
  for (int i = 0; i < 1000; i++)
    a[i] = 0;
}
