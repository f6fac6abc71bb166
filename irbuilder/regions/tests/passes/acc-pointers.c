void f(float *p) {
#pragma acc serial present(p)
  p[0] = 1;
}
