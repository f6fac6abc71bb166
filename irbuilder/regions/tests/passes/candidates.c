void any(int n, float a[n][n]) {
#pragma acc kernels
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[j][i] = 0;
}
void no_threads_to_spare(int n, float a[n][n]) {
#pragma acc parallel loop gang vector
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[j][i] = 0;
}
void rows(int n, float a[n][n]) {
#pragma omp target teams distribute parallel for
  for (int j = 0; j < n; j++)
#pragma omp simd
    for (int i = 0; i < n; i++) a[j][i] = 0;
}
