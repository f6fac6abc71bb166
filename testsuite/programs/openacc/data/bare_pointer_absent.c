// fails: `p` is not on the device
#include <stdlib.h>

int main(void) {
  double *p = calloc(4, sizeof *p);
#pragma acc serial present(p)
  p[0] = 1;
}
