void f(float a[9]) {
#pragma acc parallel loop
  for (int i = 0; i < 9; i++)
    a[i] = 0;
}
