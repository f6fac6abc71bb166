__global__ void look_up_kernel(int n, double *found, int points, const double *grid, const double *values) {
  int i = THREAD;
  if (i < n)
    found[i] = interpolated(points, grid, values, i);
}

static void look_up(int n, double *found, int points, const double *grid, const double *values) {
  LAUNCH(look_up_kernel, BLOCKS(n), n, found, points, grid, values);
}
