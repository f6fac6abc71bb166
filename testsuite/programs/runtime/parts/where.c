// Prints where a region runs by default.
#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 1, number = -1, named_host = 0;
#pragma omp target map(from : named_host) device(omp_initial_device)
  named_host = omp_is_initial_device();
#pragma omp parallel num_threads(2)
#pragma omp masked filter(1)
#pragma omp target map(from : on_host, number)
  on_host = omp_is_initial_device(), number = omp_get_device_num();
  printf("%s %d of %d\n", on_host ? "host" : "device", number, omp_get_num_devices());
  return !named_host;
}
