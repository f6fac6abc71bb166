// Division of __int128, and its conversions, for which a GPU has no instruction.
// flags: -O0
#include "check.h"

typedef struct {
  __int128 quotient, remainder, from_double;
  unsigned __int128 from_float;
  double as_double;
  float as_float;
} Results;

static Results evaluate(__int128 a, __int128 b) {
  return (Results){a / b, a % b, (double)a / 3, (float)b * (float)b, a, (unsigned __int128)a};
}

int main(void) {
  __int128 a = -(((__int128)0x123456789abcdef1 << 60) + 12345), b = 1000000007000000009;
  Results device, host = evaluate(a, b);
#pragma omp target map(to : a, b) map(from : device)
  device = evaluate(a, b);
  CHECK(device.quotient == host.quotient && device.remainder == host.remainder);
  CHECK(device.from_double == host.from_double && device.from_float == host.from_float);
  CHECK(device.as_double == host.as_double && device.as_float == host.as_float);
}
