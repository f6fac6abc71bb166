// What happens to variables that no clause lists.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <complex.h>

struct pair { int a, b; };
static const double weights[3] = {1, 2, 4};
static const char *const words[] = {"one", "three"};
int global = 5, global_array[2] = {1, 2};

int main(void) {
  _Bool flag = 1;
  signed char small = -3;
  float single = 1.5f;
  double complex z = 1 + 2 * I;
  __int128 wide = (__int128)7 << 100;
  int array[2] = {1, 2}, good = 0;
  struct pair pair = {3, 4};

#pragma omp target map(from : good)
  {
    good = flag && small == -3 && single == 1.5f && cimag(z) == 2 && wide >> 100 == 7 && global == 5;
    flag = small = single = z = wide = global = 0;
    array[1] = pair.b = global_array[1] = weights[2] + words[1][1];
  }
  CHECK(good);
  CHECK(flag && small == -3 && single == 1.5f && cimag(z) == 2 && wide && global == 5);
  CHECK(array[1] == 4 + 'h' && pair.b == array[1] && global_array[1] == array[1]);

  // A pointer is translated if its data is present, even if this very construct maps it.
  int data[4] = {0}, *inside = data + 2, *nowhere = NULL;
#pragma omp target map(to : data) map(from : good)
  {
    good = inside == data + 2 && nowhere == NULL;
    *inside++ = 9;
  }
  CHECK(good && data[2] == 0 && inside == data + 2);

  // An implicit map settles for the part that is present.
#pragma omp target data map(tofrom : data[1 : 2])
#pragma omp target
  data[1] = 7;
  CHECK(data[1] == 7);

  // The host's version has the same private copies.
  int scalar = 1;
#pragma omp target if (0)
  scalar = array[0] = *inside++ = 8;
  CHECK(scalar == 1 && array[0] == 8 && data[2] == 8 && inside == data + 2);
}
