// To copy an element that nothing wrote is no fault while nothing uses the copy.
#include "check.h"

int main(void) {
  static double in[65], out[65];
  double sum = 0;
#pragma acc data create(in, out)
  {
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) in[i] = 1;
#pragma acc parallel loop
    for (int i = 0; i < 65; i++) out[i] = in[i];
#pragma acc parallel loop reduction(+: sum)
    for (int i = 0; i < 64; i++) sum += out[i];
#pragma acc parallel loop reduction(+: sum)
    for (int i = 0; i < 65; i++) {
      double fetched = out[i];
      if (i < 64) sum += fetched;
    }
  }
  CHECK(sum == 128);
}
