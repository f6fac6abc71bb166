// Written by testsuite/nests. Each nest must give the same cells with and without its directives.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned long u64;
typedef void nest(u64 *cell, int zero);

static u64 hash(u64 a, u64 b) {
  u64 mixed = (a + 0x9e3779b97f4a7c15 * b) * 0xbf58476d1ce4e5b9;
  return mixed ^ mixed >> 29;
}

static const char *only;
static int failures;
// Hides bounds and clauses from the compiler.
static volatile int hidden_zero;

static void check(long seed, long cells, nest *offloaded, nest *serial) {
  if (only && atol(only) != seed)
    return;
  u64 *got = calloc(cells, sizeof *got), *expected = calloc(cells, sizeof *expected);
  offloaded(got, hidden_zero);
  serial(expected, hidden_zero);
  for (long at = 0; at < cells; at++)
    if (got[at] != expected[at]) {
      fprintf(stderr, "nest %ld: cell %ld is %#lx, not %#lx\n", seed, at, got[at], expected[at]);
      failures++;
      break;
    }
  free(got);
  free(expected);
}
