// What a `const` reference names may have another value on the device than on the host.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

static int last_of(const int &count, const int &value) {
  int cells[8] = {};
#pragma acc kernels
  for (int i = 0; i < count; i++)
    cells[i] = value;
  return cells[7];
}

int main() {
  int count = 1, value = 1;
#pragma acc data copyin(count, value)
  {
#pragma acc serial present(count, value)
    count = 8, value = 2;
    CHECK(last_of(count, value) == 2);
  }
  CHECK(last_of(8, 3) == 3);
}
