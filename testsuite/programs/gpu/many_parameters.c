// A region may use more variables than a kernel can have parameters in PTX.
#include "check.h"

#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define FIFTY(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4)
#define ALL(f) FIFTY(f, 1) FIFTY(f, 2) FIFTY(f, 3) FIFTY(f, 4) FIFTY(f, 5) FIFTY(f, 6)
#define DECLARE(n) double scalar##n = n * round, array##n[1] = {n};
#define ADD(n) sum += scalar##n * n + array##n[0];

int main(void) {
  for (int round = 1; round < 3; round++) {
    ALL(DECLARE)
    double got[3], sum = 0;
#pragma omp target teams distribute parallel for map(from : got)
    for (int i = 0; i < 3; i++) {
      double sum = i;
      ALL(ADD)
      got[i] = sum;
    }
    ALL(ADD)
    CHECK(got[0] == sum && got[2] == sum + 2);
  }
}
