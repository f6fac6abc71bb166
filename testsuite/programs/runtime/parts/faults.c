// Makes the mistake that its argument names, and looks at its data on the way out.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double u[1000];

static void inspect(void) { puts(u[0] == 1 ? "host data is intact" : "host data has changed"); }

static void run(double *v, long n, int device) {
#pragma omp target device(device) map(tofrom : v[0:n])
  v[0] = 2;
}

int main(int argc, char **argv) {
  const char *mistake = argv[1];
  long half = 500, n = 1000;
  u[0] = 1;
  atexit(inspect);
  if (!strcmp(mistake, "extend") || !strcmp(mistake, "extend-in-parallel")) {
#pragma omp target data map(tofrom : u[0:half])
#pragma omp parallel num_threads(8) if (mistake[6])
    run(u, n, 0);
  } else if (!strcmp(mistake, "absent")) {
#pragma omp target map(present, tofrom : u[0:n]) nowait
    u[0] = 2;
#pragma omp taskwait
  } else {
    n = !strcmp(mistake, "negative") ? -1 : !strcmp(mistake, "overflow") ? 1L << 61 : n;
    run(u, n, !strcmp(mistake, "device") ? 7 : 0);
  }
}
