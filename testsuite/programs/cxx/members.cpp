// Bases, reference members and members in clauses; mappers and reductions of class templates.
#include "check.h"
#include <algorithm>
#include <complex>
#include <limits>
#include <vector>

struct Tagged { char tag = 't'; };
struct Sized { Sized() {} int size = 8; char spare; };
struct Grid : Tagged, Sized {
  char mode = 2;
  unsigned is_ready : 1;
  double *cells, sum = 0, scratch = -1;
  int &visits;
  Grid(double *cells, int &visits) : is_ready(1), cells(cells), visits(visits) {}
  void add() {
#pragma omp target teams distribute parallel for map(to : cells[:size]) reduction(+ : sum) private(scratch)
    for (int i = 0; i < size; i++) {
      scratch = cells[i] * mode;
      sum += std::complex<double>(scratch, is_ready).real();
    }
#pragma omp target
    visits += tag == 't';
  }
};

namespace store {
template <class T> struct Buffer {
  T *data;
  int size;
#pragma omp declare mapper(Buffer self) map(self, self.data[:self.size])
};

template <class T> struct Least { T value = std::numeric_limits<T>::max(); int at = -1; };
#pragma omp declare reduction(least : Least<int>, Least<float> : omp_out = omp_in.value < omp_out.value ? omp_in : omp_out)
int limit = 3;
#pragma omp declare target enter(limit)
}

template <class T> T product(const T *values, int count) {
#pragma omp declare reduction(times : T : omp_out *= omp_in) initializer(omp_priv = T(1))
  T result(1);
#pragma omp target teams distribute parallel for reduction(times : result) map(to : values[:count])
  for (int i = 0; i < count; i++) result *= values[i];
  return result;
}

int main() {
  double cells[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  int visits = 0, limit = 100;
  Grid grid(cells, visits);
  grid.add();
  CHECK(grid.sum == 72 && grid.scratch == -1 && visits == 1);
#pragma omp target map(grid.size, grid.visits)
  grid.visits += grid.size++;
  CHECK(visits == 9 && grid.size == 9);

  float floats[4] = {4, 2, 1, 3};
  store::Buffer<float> buffer{floats, 4};
  store::Least<float> least;
#pragma omp target teams distribute parallel for reduction(least : least)
  for (int i = 0; i < buffer.size; i++) {
    if (buffer.data[i] < least.value) least = {buffer.data[i], i};
    buffer.data[i] = store::limit + limit;
  }
  CHECK(least.at == 2 && floats[3] == 103);

  std::complex<double> turns[] = {{0, 1}, {0, 1}, {2, 0}}, total;
  CHECK(product(cells, 4) == 24 && product(turns, 3) == -2.0);
#pragma omp target teams loop reduction(+ : total)
  for (int i = 0; i < 3; i++) total += turns[i];
  CHECK(total == std::complex<double>(2, 2));

  std::vector<int> all;
#pragma omp declare reduction(join : std::vector<int> : omp_out.insert(omp_out.end(), omp_in.begin(), omp_in.end()))
#pragma omp parallel for reduction(join : all) num_threads(4)
  for (int i = 0; i < 100; i++) all.push_back(i);
  std::sort(all.begin(), all.end());
  CHECK(all.size() == 100 && all[99] == 99);
}
