// Ferry's kernel, one from `nvcc` and a copy, in order. With an argument, the last wait is left out.
#include <omp.h>
#include <stdio.h>

int *allocate_one(void);
void triple_on(void *stream, int *value);
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t bytes, void *stream);

int main(int count, char **arguments) {
  static int result;
  int *value = allocate_one();
  omp_interop_t object;
#pragma omp target is_device_ptr(value) nowait depend(out: value)
  *value = 14;
#pragma omp interop init(targetsync: object) depend(inout: value)
  void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, 0);
  triple_on(stream, value);
  cuMemcpyDtoHAsync_v2(&result, value, sizeof result, stream);
  if (count == 1) {
#pragma omp interop use(object)
  }
  printf("%d", result);
#pragma omp interop destroy(object)
}
