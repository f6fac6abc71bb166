int f(int n) {
  int s = 1;
#pragma omp target map(s)
  s += n;
  return s;
}
