void tested(int n, float *a, float *b) {
  float t;
#pragma acc kernels
  for (int i = 0; i < n; i++) t = b[i], a[i] = t;
}
void dependent(int n, float *a) {
#pragma acc kernels
  for (int i = 1; i < n; i++)
    a[i] += a[i - 1];
}
