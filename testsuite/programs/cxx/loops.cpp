// Loops over ranges and iterators, and directives as attributes.
// flags: -std=c++20
#include "check.h"
#include <array>
#include <span>
#include <vector>

static int ranges_made;
static std::vector<int> digits() { return ranges_made++, std::vector<int>{1, 2, 3, 4, 5}; }

int main() {
  int table[6][4], total = 0;
#pragma omp target teams distribute parallel for collapse(2)
  for (auto &row : table)
    for (int &cell : row) cell = 3;
  std::array<long, 100> numbers;
#pragma omp target teams distribute parallel for
  for (auto &number : numbers) number = &number - numbers.data();
#pragma acc parallel loop reduction(+ : total)
  for (long number : numbers) total += number + table[5][3];
  CHECK(total == 4950 + 300);

  std::vector<int> values(10, 1);
#pragma omp parallel for
  for (auto it = values.begin(); it < values.end(); it = it + 3) *it = 2;
#pragma omp parallel for
  for (auto it = values.end() - 1; it >= values.begin() + 8; --it) *it += 10;
  std::vector<int>::iterator outer;
#pragma omp parallel for
  for (outer = values.begin(); outer != values.begin() + 2; outer++) *outer += 100;
  CHECK((values == std::vector<int>{102, 101, 1, 2, 1, 1, 2, 1, 11, 12}));

  total = 0;
#pragma omp parallel for reduction(+ : total) num_threads(3)
  for (int digit : digits()) total += digit;
  CHECK(total == 15 && ranges_made == 1);

  std::pair<int, int> pairs[] = {{1, 2}, {3, 4}, {5, 6}};
  total = 0;
#pragma omp target teams loop reduction(+ : total)
  for (int i = 0; i < 3; i++) {
    auto [left, right] = pairs[i];
    if (left == 3) continue;
    total += left * right;
  }
#pragma omp parallel for reduction(+ : total)
  for (auto [left, right] : pairs) total += right - left;
  CHECK(total == 35);

  int *data = values.data();
  [[omp::sequence(directive(target data map(data[:10])), omp::directive(target teams loop))]]
  for (int i = 0; i < 10; i++) std::span<int>(data, 10)[i] = i;
  [[using omp: directive(parallel for, reduction(+ : total))]]
  for (int value : values) total += value;
  [[omp::directive(barrier)]];
  CHECK(total == 80);
}
