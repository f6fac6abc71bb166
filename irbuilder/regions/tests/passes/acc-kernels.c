float a[64];
void f(int steps) {
#pragma acc kernels copy(a)
  for (int t = 0; t < steps; t++)
    if (a[0] < 9)
      for (int i = 0; i < 64; i++) a[i] += 1;
}
