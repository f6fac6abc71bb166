// Classes, templates, lambdas, mappers and std::vector data on a device.
#include <cstdio>
#include <numeric>
#include <omp.h>
#include <vector>

template <typename T> class Field {
  std::vector<T> storage;
  T *data;
  int count;

public:
  Field(int count, T first) : storage(count), data(storage.data()), count(count) {
    std::iota(storage.begin(), storage.end(), first);
#pragma omp target enter data map(to : this[:1], data[:count])
  }
  ~Field() {
#pragma omp target exit data map(delete : data[:count], this[:1])
  }
  template <typename Function> void apply(Function function) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < count; i++)
      data[i] = function(data[i], i);
  }
  T sum() const {
    T total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
    for (int i = 0; i < count; i++)
      total += data[i];
    return total;
  }
  T stale(int i) const { return data[i]; }
  T fresh(int i) {
#pragma omp target update from(data[i:1])
    return data[i];
  }
};

struct Cloud {
  int count;
  double *masses;
};
#pragma omp declare mapper(Cloud cloud) map(cloud, cloud.masses[:cloud.count])

#pragma omp begin declare target
struct Gravity {
  double constant;
  Gravity() : constant(omp_is_initial_device() ? 1 : 2) {}
} gravity;
#pragma omp end declare target

int main() {
  Field<long> whole(1000, 5);
  Field<double> real(77, 0.5);
  long factor = 3, offsets[] = {10, 20};
  whole.apply([=](long value, int i) { return factor * value + offsets[i % 2]; });
  real.apply([](double value, int) { return value * value; });
  std::printf("%ld %g %ld", whole.sum(), real.sum(), whole.stale(9));
  std::printf(" %ld\n", whole.fresh(9));

  constexpr int COUNT = 300;
  std::vector<std::vector<double>> masses(COUNT, {1, 2, 3});
  std::vector<Cloud> clouds;
  for (auto &each : masses)
    clouds.push_back({3, each.data()});
  Cloud *all = clouds.data();
#pragma omp target teams distribute parallel for map(all[:COUNT])
  for (int i = 0; i < COUNT; i++)
    all[i].masses[i % 3] *= gravity.constant;
  double total = 0;
  for (auto &each : masses)
    total += each[0] + each[1] + each[2];
  std::printf("%g\n", total);

  // More parameters than there are registers, both odd and even in number.
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, digits = 0;
#pragma omp target map(digits) nowait
  digits = a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * g)))));
#pragma omp taskwait
#pragma omp target firstprivate(offsets)
  std::printf("%d %.1f\n", digits, a + b + c + d + e + 0.5 * offsets[1]++);
  std::printf("%ld %d\n", offsets[1], omp_get_num_devices() > 0);
}
