// A mapper takes 10,000 rows, each with storage of its own, to the device and back.
#include "bench.h"

enum { ROWS = 10000, LENGTH = 8 };

typedef struct {
  int length;
  double *values;
} Row;
#pragma omp declare mapper(Row row) map(row, row.values[0:row.length])

static void number(Row *rows) {
#pragma omp target teams distribute parallel for map(tofrom : rows[0:ROWS])
  for (int i = 0; i < ROWS; i++)
    rows[i].values[rows[i].length - 1] = i;
}

int main(void) {
  Row *rows = ARRAY(Row, ROWS);
  for (int i = 0; i < ROWS; i++)
    rows[i] = (Row){LENGTH, ARRAY(double, LENGTH)};
  MEASURE("deep_copy", number(rows));
  for (int i = 0; i < ROWS; i++)
    CHECK(rows[i].values[LENGTH - 1] == i);
}
