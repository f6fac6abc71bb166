// defaultmap changes the implicit rule of one category.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

int main(void) {
  int scalar = 1, array[2] = {1, 2}, other[2] = {0}, *pointer = NULL, seen = 0;

#pragma omp target defaultmap(tofrom : scalar) defaultmap(firstprivate : aggregate)
  seen = array[1], scalar = 2, array[1] = 20;
  CHECK(scalar == 2 && seen == 2 && array[1] == 2);

#pragma omp target defaultmap(to) map(from : seen)
  seen = scalar + array[0], scalar = array[0] = 0;
  CHECK(seen == 3 && scalar == 2 && array[0] == 1);

#pragma omp target defaultmap(from : aggregate)
  other[0] = other[1] = scalar;
  CHECK(other[0] == 2 && other[1] == 2);

#pragma omp target defaultmap(tofrom : pointer)
  pointer = (int *)16;
  CHECK(pointer == (int *)16);

  // The base pointer of a section counts as listed.
  pointer = array;
#pragma omp target defaultmap(none) map(pointer[ : 2]) firstprivate(scalar)
  pointer[0] = scalar;
  CHECK(array[0] == 2);

#pragma omp target data map(tofrom : array, scalar)
#pragma omp target defaultmap(present)
  array[0] = ++scalar;
  CHECK(array[0] == 3 && scalar == 3);
}
