int f(int n, int *a) {
  int s = 0;
#pragma acc parallel
#pragma acc loop gang reduction(+ : s)
  for (int i = 0; i < n; i++) s += i;
#pragma acc parallel
  a[0] = 1;
  return s;
}
