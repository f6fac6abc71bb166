// A lambda's captures reach a kernel as the variables themselves would.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <algorithm>
#include <vector>

template <class Body> void each(int count, const Body &body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) body(i);
}

template <class Body> void each_pair(int rows, int columns, Body body) {
  each(rows * columns, [=](int at) { body(at / columns, at % columns); });
}

template <class Body> double sum(int count, Body body) {
  double total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < count; i++) total += body(i);
  return total;
}

struct View {
  double *data;
  int stride;
  double &operator()(int row, int column) const { return data[row * stride + column]; }
};

struct Scaler {
  double factor;
  void apply(double *data, int count) {
    each(count, [this, data](int i) { data[i] *= factor; });
  }
};

int main() {
  std::vector<double> storage(60);
  double *data = storage.data(), offset = 0.5;
  int flag = 0, weights[3] = {1, 2, 3};
#pragma omp target data map(data[:60])
  {
    View view{data, 10};
    each_pair(6, 10, [=](auto row, auto column) { view(row, column) = row * weights[column % 3]; });
    each(60, [&](int i) {
      data[i] += std::max(offset, 0.0);
      if (i == 7) flag = 1;
    });
    Scaler{2}.apply(data, 60);
    CHECK(storage[59] == 0);
  }
  CHECK(flag == 1 && storage[58] == 31);
#pragma acc data copyin(data[:60])
  CHECK(sum(10, [data](int i) { return data[i]; }) == 10);

  int calls = 0, last = 0;
  auto next = [calls, &last]() mutable { last = ++calls; };
#pragma omp target
  next(), next();
  CHECK(last == 2);

  // A construct inside a lambda, and a lambda inside a construct.
  auto fill = [&](auto value) {
#pragma omp target teams loop map(from : data[:60])
    for (int i = 0; i < 60; i++) data[i] = [&] { return value + offset + i; }();
  };
  fill(1);
  CHECK(storage[3] == 4.5);
  fill(0.25f);
  CHECK(storage[3] == 3.75);
}
