// An inner loop with no directive makes its atomic updates in order, so their rounding is the serial one.
#include "check.h"

enum { ROWS = 8, COLUMNS = 64 };

int main(void) {
  static double a[ROWS][COLUMNS], totals[ROWS];
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++)
      a[i][j] = j == 0 ? 0x1p53 : 1;
#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) {
#pragma acc atomic
      totals[i] += a[i][j];
    }
  // Each 1 is lost, unless some are added before the large term.
  for (int i = 0; i < ROWS; i++)
    CHECK(totals[i] == 0x1p53);
}
