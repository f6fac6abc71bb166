// A kernel may allocate far more than 64 MiB, and threads never get the same bytes.
#include "check.h"

int main(void) {
  enum { THREADS = 300, LARGE = 200 << 20 };
  char *blocks[THREADS];
  int wrong = 0;
#pragma omp target data map(alloc : blocks) map(wrong)
  {
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (int i = 0; i < THREADS; i++)
      for (int round = 0; round < 5; round++) {
        int bytes = i == 7 ? LARGE : 1 + (i * 37 + round * 1009) % 700 * (i % 3 ? 1 : 300);
        volatile char *block = malloc(bytes);
        if (!block) {
          wrong++;
          break;
        }
        for (int at = 0; at < bytes; at += 1 + bytes / 20)
          block[at] = i;
        for (int at = 0; at < bytes; at += 1 + bytes / 20)
          wrong += block[at] != (char)i;
        if (round < 4)
          free((char *)block);
        blocks[i] = (char *)block;
      }
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (int i = 0; i < THREADS; i++) {
      wrong += blocks[i][0] != (char)i;
      free(blocks[i]);
    }
  }
  CHECK(wrong == 0);
}
