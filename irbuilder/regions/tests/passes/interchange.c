void f(float a[64][64]) {
#pragma acc kernels
  for (int j = 1; j < 64; j++)
    for (int i = 0; i < 64; i++) a[j][i] += a[j - 1][i];
}
