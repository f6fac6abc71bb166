// A kernel that fails leaves the output so far, and one message with its region.
// prints: from the host
// prints: from the device
// fails: assertion `i != 70` failed
// prints: failed_assertion.c:13
#include "check.h"
#include <assert.h>

int main(void) {
  puts("from the host");
#pragma omp target
  puts("from the device");
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++)
    assert(i != 70);
}
