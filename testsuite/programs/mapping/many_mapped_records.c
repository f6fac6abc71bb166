// A mapper over more records than the 16 bits of a parent's index can count.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

typedef struct { int length, *data; } row;
#pragma omp declare mapper(row r) map(r, r.data[ : r.length])

int main(void) {
  enum { COUNT = 70000 };
  row *rows = malloc(COUNT * sizeof *rows);
  for (int i = 0; i < COUNT; i++)
    rows[i] = (row){2, calloc(2, sizeof(int))};

#pragma omp target enter data map(to : rows[ : COUNT])
#pragma omp target teams distribute parallel for
  for (int i = 0; i < COUNT; i++)
    rows[i].data[1] = i;
  CHECK(rows[COUNT - 1].data[1] == 0);
#pragma omp target exit data map(from : rows[ : COUNT])

  for (int i = 0; i < COUNT; i++)
    CHECK(rows[i].data[1] == i);
}
