void f(float a[9]) {
#pragma acc kernels loop independent
  for (int i = 0; i < 9; i++)
    a[i] = 0;
#pragma acc kernels loop
  for (int i = 0; i < 9; i++)
    a[i] = 0;
}
