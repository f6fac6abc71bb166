// Variable-length arrays keep the lengths that they were declared with.
#include "check.h"

static double trace(int, double (*)[*]);
static double trace(int order, double matrix[order][order]) {
  double sum = 0;
  for (int i = 0; i < order; i++) sum += matrix[i][i];
  order = 0;
  CHECK(sizeof *matrix == 3 * sizeof(double));
  return sum;
}

int main(void) {
  int length = 3;
  double matrix[length][length];
  typedef char line[length++];
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) matrix[i][j] = i * 3 + j;
  CHECK(length == 4 && sizeof(line) == 3 && sizeof matrix == 72 && trace(3, matrix) == 12);

  double(*row)[length - 1] = matrix;
  CHECK((*++row)[1] == 4 && row - matrix == 1 && row[1][2] == 8);
  CHECK(sizeof(int[length++]) == 16 && length == 5 && sizeof(int(*)[length]) == 8);
  CHECK(((double(*)[length])matrix)[1][0] == 5);

  __typeof__(matrix) same;
  CHECK(sizeof same == 72);

  // The stack would overflow if an array outlived its pass.
  for (int pass = 0; pass < 10000; pass++) {
    volatile char large[length * 20000];
    large[pass] = 1;
    if (large[pass]) continue;
    CHECK(0);
  }
}
