// A map may not extend one that is present.
// devices: cpu emu32
// fails: `u[0:n]` is only partly on the device
// fails: extension.c:14
// fails: 8000 bytes
// fails: `u[0:half]`
// fails: extension.c:13
#include <stdlib.h>

int main(void) {
  int n = 1000, half = 500;
  double *u = calloc(n, sizeof *u);
#pragma omp target data map(to : u[0:half])
#pragma omp target map(tofrom : u[0:n])
  u[0] = 1;
}
