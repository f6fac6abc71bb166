// Functions that Clang compiles share their variables with the parallel regions that they lead to.
#include "check.h"
#include <array>

using Row = std::array<int, 16>;

void fill(Row &row, int base) {
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 16; i++) row[i] = base + i;
}

int total(Row row, int length) {
  int sum = 0, scratch[length];
#pragma omp parallel for num_threads(4) reduction(+ : sum)
  for (int i = 0; i < length; i++) sum += scratch[i] = row[i]++;
  return sum + scratch[length - 1] + row[0];
}

int work(int base) {
  Row row{};
  fill(row, base);
  return total(row, 8) + total(row, 16);
}

#pragma acc routine vector
int doubled(Row row) {
  Row copy{};
#pragma acc loop vector
  for (int i = 0; i < 16; i++) copy[i] = 2 * row[i];
  return copy[0] + copy[15];
}

int expected(int base) { return (8 * base + 28 + 2 * base + 8) + (16 * base + 120 + 2 * base + 16); }

int main() {
  int results[3];
#pragma omp target teams distribute num_teams(2) map(from : results)
  for (int i = 0; i < 3; i++) results[i] = work(i);
  for (int i = 0; i < 3; i++) CHECK(results[i] == expected(i));

#pragma acc parallel loop gang copyout(results)
  for (int i = 0; i < 3; i++) results[i] = doubled({i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
  for (int i = 0; i < 3; i++) CHECK(results[i] == 2 * i + 30);

  // Here no main thread calls them.
#pragma omp target parallel for num_threads(3) map(from : results)
  for (int i = 0; i < 3; i++) results[i] = work(i + 5);
  for (int i = 0; i < 3; i++) CHECK(results[i] == expected(i + 5));
}
