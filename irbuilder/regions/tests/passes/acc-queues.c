float scale, a[4], b[4];
void f(void) {
#pragma acc serial async(1)
  a[0] = scale * b[0];
}
