// Atomic updates of small and oddly placed objects leave the bytes around them alone.
#include "check.h"

struct counters {
  unsigned low : 11, middle : 13;
  int high : 8;
  unsigned char bytes[2];
  short half;
  float _Complex pair;
  double largest;
};

int main(void) {
  struct counters c = {0};
#pragma omp target teams distribute parallel for map(c)
  for (int i = 0; i < 1000; i++) {
#pragma omp atomic
    c.low++;
#pragma omp atomic
    c.middle += 3;
#pragma omp atomic
    c.high--;
#pragma omp atomic
    c.bytes[i % 2] += 1;
#pragma omp atomic
    c.half = 2 - c.half;
#pragma omp atomic
    c.pair += 1 + 2.0if;
#pragma omp atomic compare
    if (c.largest < i) { c.largest = i; }
  }
  CHECK(c.low == 1000 && c.middle == 3000 && c.high == 24);
  CHECK(c.bytes[0] == 244 && c.bytes[1] == 244 && c.half == 0);
  CHECK(c.pair == 1000 + 2000.0if && c.largest == 999);
}
