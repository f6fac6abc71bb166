// Each data clause and modifier, and the two reference counts.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <openacc.h>

int main(void) {
  int in[2] = {1, 2}, out[2] = {9, 9}, both[2] = {3, 4}, scratch[2] = {5, 5}, absent[2], scalar = 1;

#pragma acc data copyin(in) copyout(zero : out) copy(both[1 : 1], scalar) create(scratch)
  {
#pragma acc serial present(in, out) no_create(absent)
    scratch[0] = in[1], out[0] += scratch[0], both[1] *= 2, in[0] = scalar = 7;
    CHECK(!acc_is_present(absent, sizeof absent) && out[0] == 9 && scalar == 1);
#pragma acc update self(both[1 : 1])
#pragma acc update device(absent) if_present
    CHECK(both[1] == 8);
  }
  CHECK(in[0] == 1 && out[0] == 2 && out[1] == 0 && scratch[0] == 5 && scalar == 7);

#pragma acc enter data copyin(in)
#pragma acc enter data create(in)
#pragma acc enter data create(in)
#pragma acc serial default(present)
  in[0] = 6;
#pragma acc exit data copyout(in)
  CHECK(in[0] == 1);
#pragma acc exit data copyout(in) finalize
  CHECK(in[0] == 6 && !acc_is_present(in, sizeof in));

  // What a region holds, no directive can take away.
#pragma acc data copy(in)
  {
#pragma acc exit data delete(in) finalize
    CHECK(acc_is_present(in, sizeof in));
  }
  CHECK(!acc_is_present(in, sizeof in));
}
