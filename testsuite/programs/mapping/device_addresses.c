// use_device_ptr, use_device_addr, is_device_ptr and has_device_addr.
#include "check.h"
#include <omp.h>

int main(void) {
  int device = omp_get_default_device(), scalar = 1, array[8] = {0}, heap[8] = {0}, *p = heap;
  int *host_scalar = &scalar, *host_array = array;

#pragma omp target data map(scalar, array[2 : 4], p[4 : 4])
#pragma omp target data use_device_addr(scalar, array[2 : 4], p[4 : 4])
  {
    CHECK(&scalar == omp_get_mapped_ptr(host_scalar, device));
    CHECK(&array[2] == omp_get_mapped_ptr(host_array + 2, device));
    CHECK(p + 4 == omp_get_mapped_ptr(heap + 4, device));
#pragma omp target has_device_addr(scalar, array[2 : 4], p[4 : 4])
    array[3] = p[5] = ++scalar;
  }
  CHECK(scalar == 2 && array[3] == 2 && heap[5] == 2 && p == heap);

  // The construct that asks may be the one that maps, and only a part at that.
#pragma omp target data use_device_ptr(p) map(p[2 : 2], array[6 : 2]) use_device_addr(array)
  {
    int *last = &array[7];
#pragma omp target is_device_ptr(p, last)
    p[3] = *last = 5;
  }
  CHECK(heap[3] == 5 && array[7] == 5);

  // A construct inside uses the device's array where it is, with no second copy.
  int *inside = 0;
#pragma omp target data map(array) use_device_addr(array)
  {
#pragma omp target map(from : inside)
    array[0] = 9, inside = array;
    CHECK(inside == array);
  }
  CHECK(array[0] == 9);
#pragma omp target data use_device_addr(array)
#pragma omp target
  array[0] = 10;
  CHECK(array[0] == 10);

  int *own = omp_target_alloc(sizeof(int), device), seen = 0;
#pragma omp target is_device_ptr(own)
  *own = 6;
#pragma omp target map(from : seen)
  seen = *own;
  CHECK(seen == 6);
  omp_target_free(own, device);
}
