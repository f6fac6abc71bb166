void f(float a[64][64]) {
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++) a[j][i] = 0;
}
