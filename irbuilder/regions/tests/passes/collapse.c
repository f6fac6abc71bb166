void f(float a[64][64]) {
#pragma acc parallel loop gang
  for (int j = 0; j < 64; j++)
#pragma acc loop vector
    for (int i = 0; i < 64; i++) a[j][i] = 0;
}
