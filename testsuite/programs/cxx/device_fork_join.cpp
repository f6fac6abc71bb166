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

int expected(int base) { return (8 * base + 28 + 2 * base + 8) + (16 * base + 120 + 2 * base + 16); }

int main() {
  int results[3];
#pragma omp target teams distribute num_teams(2) map(from : results)
  for (int i = 0; i < 3; i++) results[i] = work(i);
  for (int i = 0; i < 3; i++) CHECK(results[i] == expected(i));

  // Here no main thread calls them.
#pragma omp target parallel for num_threads(3) map(from : results)
  for (int i = 0; i < 3; i++) results[i] = work(i + 5);
  for (int i = 0; i < 3; i++) CHECK(results[i] == expected(i + 5));
}
