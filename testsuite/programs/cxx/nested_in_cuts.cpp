// A directive inside a `try` still sees the copies and the team of the constructs around it.
#include "check.h"
#include <atomic>

int global = 5;

struct Counter {
  int count = 0;
  void add() {
#pragma omp parallel reduction(+ : count) num_threads(3)
    try {
#pragma omp critical
      CHECK(count++ == 0);
    } catch (...) {}
  }
};

// Each iteration runs once, however many run the `try`.
static void loops() {
  int cells[64] = {}, sum = 0;
#pragma acc parallel num_gangs(4) copy(cells) reduction(+ : sum)
  try {
#pragma acc loop
    for (int i = 0; i < 64; i++) sum += ++cells[i];
  } catch (...) {}
#pragma omp target teams num_teams(4) map(cells)
  try {
#pragma omp loop
    for (int i = 0; i < 64; i++) cells[i]++;
  } catch (...) {}
#pragma omp parallel num_threads(4)
  try {
#pragma omp loop
    for (int i = 0; i < 64; i++) cells[i]++;
  } catch (...) {}
  for (int cell : cells) CHECK(cell == 3);
  CHECK(sum == 64);
}

int main() {
  loops();
  std::atomic<int> shared{0};
  int plain = 0, own = 0, i;
#pragma omp parallel for firstprivate(own, global) num_threads(2)
  for (i = 0; i < 2; i++) {
    int local = 0;
    try {
#pragma omp critical
      global++;
#pragma omp task
      {
        shared += i + global++, own++, local++;
#pragma omp atomic
        plain++;
      }
#pragma omp taskwait
    } catch (...) {}
    CHECK(own == 0 && local == 0 && global == 6);
  }
  CHECK(shared == 13 && plain == 2 && global == 5);

  Counter counter;
  counter.add();
  CHECK(counter.count == 3);
}
