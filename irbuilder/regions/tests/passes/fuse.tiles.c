// target: cpu
void f(int n, float *restrict sums, const float *restrict a) {
#pragma omp target teams distribute parallel for is_device_ptr(sums, a)
  for (int j = 0; j < 1000; j++) {
    float sum = 0;
    for (int k = 0; k < n; k++)
      sum += a[k * 1000 + j];
    sums[j] = sum;
  }
}
