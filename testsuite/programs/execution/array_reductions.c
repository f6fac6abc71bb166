// Reductions of arrays, sections and declared operators.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"

struct span {
  double low, high;
  long count;
  char seen;
};

static struct span joined(struct span a, struct span b) {
  return (struct span){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high,
                       a.count + b.count, a.seen | b.seen};
}

#pragma omp declare reduction(join : struct span : omp_out = joined(omp_out, omp_in)) \
    initializer(omp_priv = {omp_orig.low, omp_orig.high, 0, 0})

int main(int argc, char **argv) {
  int grid[2][3] = {{1}}, part[8] = {0}, length = 19 + argc;
  long *bins = calloc(30, sizeof *bins);
  struct span span = {50, 50, 1, 0};
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(40) \
    reduction(+ : grid, part[2 : 3], bins[5 : length]) reduction(join : span)
  for (int i = 0; i < 600; i++) {
    grid[i % 2][i % 3]++;
    part[2 + i % 3] += 2;
    bins[5 + i % length]++;
    span = joined(span, (struct span){i, i, 1, i == 300});
  }
  CHECK(grid[0][0] == 101 && grid[1][2] == 100);
  CHECK(part[1] == 0 && part[2] == 400 && part[4] == 400 && part[5] == 0);
  CHECK(span.low == 0 && span.high == 599 && span.count == 601 && span.seen);

#pragma omp target teams distribute num_teams(3) thread_limit(10) reduction(+ : bins[5 : length])
  for (int i = 0; i < 7; i++) {
#pragma omp parallel for reduction(+ : bins[5 : length])
    for (int j = 0; j < 40; j++)
      bins[5 + j % length]++;
  }
  for (int i = 0; i < 30; i++)
    CHECK(bins[i] == (i >= 5 && i < 25 ? 44 : 0));
}
