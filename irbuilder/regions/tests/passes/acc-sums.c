int f(int n) {
  int s = 0;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) s += i;
  return s;
}
