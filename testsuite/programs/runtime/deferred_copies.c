// The asynchronous routines are tasks, ordered by their dependences.
// devices: cpu emu32
#include "check.h"
#include <omp.h>

int main(void) {
  enum { N = 1000 };
  int device = omp_get_default_device(), host = omp_get_initial_device(), in[N], out[N];
  int *storage = omp_target_alloc(sizeof in, device);
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : in)

#pragma omp parallel num_threads(2)
#pragma omp single
  for (int round = 0; round < 20; round++) {
#pragma omp task depend(out : in) shared(in)
    for (int i = 0; i < N; i++)
      in[i] = i + round;
    CHECK(!omp_target_memcpy_async(storage, in, sizeof in, 0, 0, device, host, 1, &order));
    omp_target_memset_async(storage, 0, 10 * sizeof(int), device, 1, &order);
#pragma omp target teams distribute parallel for is_device_ptr(storage) depend(inout : in) nowait
    for (int i = 0; i < N; i++)
      storage[i] *= 2;
    size_t all[] = {N / 10, 10}, zero[] = {0, 0};
    CHECK(!omp_target_memcpy_rect_async(out, storage, sizeof(int), 2, all, zero, zero, all, all,
                                        host, device, 1, &order));
#pragma omp taskwait
    for (int i = 0; i < N; i++)
      CHECK(out[i] == (i < 10 ? 0 : 2 * (i + round)));
  }
}
