void f(float a[64][64][64]) {
#pragma acc parallel loop
  for (int k = 0; k < 64; k++) {
    a[k][0][0] = 1;
#pragma acc loop
    for (int j = 1; j < 64; j++) {
      float first = a[k][0][j];
#pragma acc loop
      for (int i = 0; i < 64; i++) a[k][j][i] = first;
    }
  }
}
