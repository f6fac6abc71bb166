#include <omp.h>

int square(int value);

// Gives 0 unless it runs on a device.
int sum_of_squares(int count) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 1; i <= count; i++)
    sum += omp_is_initial_device() ? 0 : square(i);
  return sum;
}
