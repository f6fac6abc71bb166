// `new` gives managed memory, so kernels can use the standard containers' data.
// flags: -gpu=managed
#include "check.h"
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

struct alignas(128) Wide { int value = 1; };

std::vector<int> early(4, 7);

int main() {
  std::vector<std::vector<int>> rows(3, std::vector<int>(4, 1));
  auto wide = std::make_unique<Wide[]>(2);
  int *single = new (std::nothrow) int(2), *first = early.data();
  std::vector<int> *row = rows.data();
  Wide *aligned = wide.get();
  CHECK(reinterpret_cast<std::uintptr_t>(aligned) % 128 == 0);
#pragma omp target teams loop
  for (int i = 0; i < 3; i++) row[i][i] = *single + aligned[1].value + first[i];
  CHECK(rows[2][2] == 10 && rows[2][1] == 1);
  delete single;

  volatile std::size_t huge = SIZE_MAX / 2;
  try {
    ::operator delete(::operator new(huge));
    return 1;
  } catch (const std::bad_alloc &) {
  }
}
