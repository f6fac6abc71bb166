__global__ void interact_kernel(int n, double *energy, const double *x, const double *y, const double *z) {
  int i = THREAD;
  if (i >= n)
    return;
  double sum = 0;
  for (int j = 0; j < n; j++)
    sum += POTENTIAL(x, y, z, i, j);
  energy[i] = sum;
}

static void interact(int n, double *energy, const double *x, const double *y, const double *z) {
  LAUNCH(interact_kernel, BLOCKS(n), n, energy, x, y, z);
}
