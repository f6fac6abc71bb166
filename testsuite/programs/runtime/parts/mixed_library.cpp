// The half of a program that Clang++ builds.
#include <vector>

extern "C" void scale(double *values, int count, double factor) {
#pragma omp target teams distribute parallel for map(present, tofrom : values[:count])
  for (int i = 0; i < count; i++)
    values[i] *= factor;
}

extern "C" double *resident_ones(int count) {
  static std::vector<double> ones(count, 1);
  double *data = ones.data();
#pragma omp target enter data map(to : data[:count])
  ones[0] = -1;
  return data;
}
