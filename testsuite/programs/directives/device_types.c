// Clauses after `device_type` are for those devices alone, and `bind` names a device's function.
#include <openacc.h>

#include "check.h"

#pragma acc routine seq
int on_device(void) { return 2; }
#pragma acc routine seq bind(on_device)
int where(void) { return 1; }

static void doubled(int *values, int n) {
#pragma acc declare copy(values[0:n])
#pragma acc parallel loop device_type(radeon) seq device_type(*) gang
  for (int i = 0; i < n; i++) values[i] *= 2;
}

int main(void) {
  int gangs = 0, found = 0, values[3] = {1, 2, 3};
#pragma acc parallel num_gangs(2) reduction(+: gangs) device_type(multicore) num_gangs(3)
  gangs++;
  CHECK(gangs == (acc_get_device_type() == acc_device_multicore ? 3 : 2));

  // A scalar in a data clause around the region is not firstprivate in it.
#pragma acc data copy(found)
#pragma acc serial
  found = where();
  CHECK(found == 2 && where() == 1);
#pragma acc serial self copy(found)
  found = where();
  CHECK(found == 1);

  doubled(values, 3);
  CHECK(values[2] == 6 && !acc_is_present(values, sizeof values));
}
