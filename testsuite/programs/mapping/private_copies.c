// private and firstprivate on target, for every size of object.
#include "check.h"

struct small { char tag; double value; };
struct large { int values[100]; };

int main(int argc, char **argv) {
  int n = argc + 4, varying[n], scratch[n], seen = 0, counter = 3;
  struct small small = {'x', 2.5};
  struct large large = {{[99] = 7}};
  for (int i = 0; i < n; i++)
    varying[i] = scratch[i] = i;

  for (int on_device = 0; on_device < 2; on_device++) {
#pragma omp target if (on_device) firstprivate(small, large, varying) private(scratch, counter) map(from : seen)
    {
      scratch[n - 1] = counter = 100;
      seen = (small.tag == 'x') + small.value * 2 + large.values[99] + varying[4] + sizeof scratch + counter;
      small.value = large.values[99] = varying[4] = 0;
    }
    CHECK(seen == 1 + 5 + 7 + 4 + 20 + 100);
    CHECK(small.value == 2.5 && large.values[99] == 7 && varying[4] == 4);
    CHECK(scratch[4] == 4 && counter == 3);
  }

  // A copy is taken from the host, whatever the device holds.
#pragma omp target data map(to : large)
  {
    large.values[0] = 11;
#pragma omp target firstprivate(large) map(from : seen)
    seen = large.values[0];
  }
  CHECK(seen == 11);
}
