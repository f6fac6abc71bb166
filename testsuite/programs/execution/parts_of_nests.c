// A nest that no one grid holds is launched in parts. The emulator's grid has 65,535 teams at most.
// devices: cpu emu32 sm_90
#include "check.h"

static unsigned char visits[140000];

static void visit(int planes, int rows, long columns) {
  int i, j, total = planes * rows * columns;
  long k, last = -1;
#pragma omp target teams distribute parallel for collapse(3) thread_limit(1) lastprivate(i, j, k, last) \
    map(visits, i, j, k, last)
  for (i = -1; i < planes - 1; i++)
    for (j = 2 * rows; j > 0; j -= 2)
      for (k = 5; k < columns + 5; k++) {
        last = ((i + 1) * rows + rows - j / 2) * columns + k - 5;
        visits[last]++;
      }
  CHECK(i == planes - 1 && j == 0 && k == columns + 5 && last == total - 1);
  for (int at = 0; at < (int)sizeof visits; at++) {
    CHECK(visits[at] == (at < total));
    visits[at] = 0;
  }
}

int main(void) {
  visit(3, 1, 7);
  visit(70, 37, 27);
  visit(2, 3, 23000);
  visit(1, 2, 66000);
}
