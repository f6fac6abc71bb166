// Local arrays may be larger than any GPU's stack, also in functions whose frames a driver cannot add up.
#include "check.h"

__attribute__((noinline)) static int ends(volatile int *a, int n, int value) {
  a[0] = a[n - 1] = value;
  return a[0] + a[n - 1];
}

static int huge(int value) {
  int a[400000];
  return ends(a, 400000, value);
}

static int descend(int depth) {
  int a[3000];
  ends(a, 3000, depth);
  return depth ? descend(depth - 1) + a[0] + a[2999] : 0;
}

static int pointed_at(int value) {
  int a[6000];
  return ends(a, 6000, value);
}

int main(void) {
  int got[3][40];
#pragma omp target teams distribute parallel for map(got)
  for (int i = 0; i < 40; i++)
    got[0][i] = huge(i);
#pragma omp target teams distribute parallel for map(got)
  for (int i = 0; i < 40; i++)
    got[1][i] = descend(i % 10);
#pragma omp target teams distribute parallel for map(got)
  for (int i = 0; i < 40; i++) {
    int (*volatile call)(int) = pointed_at;
    got[2][i] = call(i);
  }
  for (int i = 0; i < 40; i++)
    CHECK(got[0][i] == 2 * i && got[1][i] == i % 10 * (i % 10 + 1) && got[2][i] == 2 * i);
}
