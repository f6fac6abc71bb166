// C++ that C has no like of, among the directives of a construct.
#include "check.h"
#include <memory>
#include <omp.h>
#include <stdexcept>
#include <string>
#include <vector>

static int alive, counter;
#pragma omp threadprivate(counter)
struct Guard {
  Guard() { __atomic_add_fetch(&alive, 1, __ATOMIC_RELAXED); }
  ~Guard() { __atomic_sub_fetch(&alive, 1, __ATOMIC_RELAXED); }
  int one() const { return 1; }
};
enum class Kind : short { plain = -2, fancy };
static int global;
template <int N> int bump() {
#pragma omp parallel num_threads(1) private(global)
  { global = 0; global += std::string("ab").size(); CHECK(global == 2); }
  return N;
}

static double scaled(double *values, int count) {
  double total = 0;
#pragma acc declare copyin(values[:count])
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < count; i++) total += values[i];
  if (total > 100) return -1;
  return 2 * total;
}

int main(int argc, char **) {
  std::vector<int> counts(4);
  int hits = 0;
  counter = 5;
#pragma omp parallel num_threads(4) copyin(counter)
  {
    Guard guards[2];
    const std::string &name = std::to_string(omp_get_thread_num());
    auto owned = std::make_unique<int>(counter);
    static int calls = argc;
#pragma omp for
    for (size_t i = 0; i < std::vector<int>(40).size(); i++) {
      Guard guard;
      try {
        if (i % 2) throw std::runtime_error("odd");
#pragma omp atomic
        counts[i % 4] += Guard().one();
      } catch (const std::exception &error) {
        if (error.what()[0] == 'o') continue;
      }
#pragma omp critical
      hits += name.size() * *owned * calls;
    }
  }
  CHECK(alive == 0 && hits == 100 && counts[2] == 10 && counts[1] == 0);

  Kind kind = Kind::fancy;
  int rows = argc + 2, grid[rows][rows + 1];
  constexpr double half = 0.5;
#pragma omp target teams loop collapse(2) map(from : grid)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j <= rows; j++)
      switch (int base = i * 10; kind) {
      case Kind::plain: grid[i][j] = 0; break;
      default:
        if constexpr (half < 1) grid[i][j] = base + j + static_cast<int>(kind);
      }
  CHECK(grid[2][3] == 22);

  if (argc)
#pragma omp atomic
    hits++;
  else
    hits = 0;
  double values[] = {1, 2, 3};
  CHECK(hits == 101 && bump<1>() + bump<2>() == 3 && global == 0 && scaled(values, 3) == 12);
}
