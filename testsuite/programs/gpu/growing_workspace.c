// A queued kernel keeps its workspace when a later one on its queue needs a larger one. With no pool,
// memory that is given up too soon is really gone.
// env: FERRY_POOL_BYTES=0
#include "check.h"

enum { SHORT = 16, LONG = 1 << 15 };

int main(void) {
  static double few[SHORT], many[LONG];
  double picked[2];
  few[3] = 3, many[LONG - 1] = 4;
#pragma acc data copyout(picked)
  {
    // The queue is kept busy, so that it meets the next two together.
    for (int round = 0; round < 8; round++) {
#pragma acc serial async firstprivate(few)
      picked[0] = few[3];
    }
#pragma acc serial async firstprivate(many)
    picked[1] = many[LONG - 1];
#pragma acc wait
  }
  CHECK(picked[0] == 3 && picked[1] == 4);
}
