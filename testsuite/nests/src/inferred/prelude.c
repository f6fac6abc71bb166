// Written by testsuite/nests. Each nest must leave the digest that the generator has worked out.
#include <stdio.h>

struct holder {
  double *x;
};

static int order[41], failures;
static long digest;
static double bias = BIAS;
#pragma acc declare copyin(bias)

#pragma acc routine seq
static double blend(double x, double y) { return 2 * x - y + bias; }
#pragma acc routine seq
static double pair(const double *a, int at) { return a[at] + a[at + 1]; }
#pragma acc routine seq
static void put(double *place, double value) { *place = value; }
#pragma acc routine seq
static int touch(double *place) { return ++*place < 11; }

static void point_rows(double **rows, double object[SIDE][SIDE], int run) {
  for (int row = 0; row < SIDE; row++)
    rows[row] = object[row / run];
}

static void absorb(double value) {
  digest = ((digest * 31 + (long)(2 * value)) % MODULUS + MODULUS) % MODULUS;
}

#define PRAGMA(text) _Pragma(#text)
#define FILL(number, type)                                                                         \
  for (int at = 0; at < SIDE * SIDE; at++)                                                         \
    ((type *)g##number)[at] = (at * 7 + number * 3 + at / 13) % 11;                                \
  PRAGMA(acc enter data copyin(g##number))
#define ABSORB(number, type)                                                                       \
  PRAGMA(acc exit data copyout(g##number))                                                         \
  for (int at = 0; at < SIDE * SIDE; at++)                                                         \
    absorb(((type *)g##number)[at]);

__attribute__((noinline)) static void start(void) {
  digest = 0;
  for (int at = 0; at < 41; at++)
    order[at] = at * 17 % 41;
  EACH_OBJECT(FILL)
}

__attribute__((noinline)) static void finish(long seed, long expected) {
  EACH_OBJECT(ABSORB)
  if (digest != expected) {
    printf("nest %ld is wrong\n", seed);
    failures++;
  }
}
