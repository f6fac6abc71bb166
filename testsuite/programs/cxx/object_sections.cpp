// OpenACC's copies of sections of objects, through pointers and arrays, for each gang and iteration.
#include "check.h"

struct Log { int made, copied, destroyed, faults; long order; } seen;
#pragma acc declare create(seen)

static void note(int &count) { __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); }

struct Cell {
  int value = 7;
  Cell *self = this;
  Cell() { note(seen.made); }
  Cell(const Cell &other) : value(other.value) { note(seen.copied); }
  ~Cell() {
    note(self == this ? seen.destroyed : seen.faults);
    if (value < 7) seen.order = seen.order * 10 + value;
  }
};

struct Sum {
  long total = 0;
  Sum() { note(seen.made); }
  ~Sum() { note(seen.destroyed); }
};

struct Plain { int value = 3; };

static Log taken() {
#pragma acc update self(seen)
  Log log = seen;
  seen = {};
#pragma acc update device(seen)
  CHECK(log.faults == 0 && log.destroyed == log.made + log.copied);
  return log;
}

int main() {
  Cell grid[2][3], *rows[2] = {grid[0], grid[1]}, **table = rows, *row = grid[0];
  Plain *plain = nullptr;
  Sum sum;
  for (int i = 0; i < 6; i++) grid[i / 3][i % 3].value = i + 1;
  int result = 0;
  seen = {};
#pragma acc update device(seen)

#pragma acc serial firstprivate(table[0:2][1:2]) copy(result)
  result = table[1][1].value;
  Log log = taken();
  CHECK(result == 5 && log.copied == 4 && log.order == 6532);

#pragma acc serial firstprivate(grid[1:1]) private(plain[2:2]) copy(result)
  result = grid[1][0].value + plain[3].value;
  log = taken();
  CHECK(result == 7 && log.copied == 3 && log.order == 654);

#pragma acc parallel num_gangs(3) private(table[0:2][0:2]) reduction(+ : result)
  result += table[1][1].value;
  CHECK(result == 28 && taken().made == 12);

#pragma acc parallel loop gang vector private(row[0:2]) reduction(+ : sum)
  for (int i = 0; i < 50; i++) sum.total += row[1].value;
  CHECK(sum.total == 350 && taken().made > 0);
}
