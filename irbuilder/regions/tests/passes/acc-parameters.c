void f(int n, double v[n]) {
#pragma acc data copyin(v)
#pragma acc serial copy(v[0:n])
  v[0] = 1;
}
