void f(int n, float m[restrict n][n], float *restrict y) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += m[i][j];
}
