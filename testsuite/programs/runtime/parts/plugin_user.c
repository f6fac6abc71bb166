// Opens and closes ./one.so and ./ten.so over and over, each from a thread of its own.
#include "../../check.h"
#include <dlfcn.h>
#include <pthread.h>

static void *use(void *argument) {
  int step = *(int *)argument;
  for (int round = 0; round < 10; round++) {
    void *library = dlopen(step == 1 ? "./one.so" : "./ten.so", RTLD_NOW);
    CHECK(library);
    int (*add_calls)(int *, int) = dlsym(library, "add_calls"), values[3] = {0};
    CHECK(add_calls(values, 3) == 2 * step && add_calls(values, 3) == 3 * step);
    CHECK(values[2] == 3 * step);
    CHECK(!dlclose(library));
  }
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  int steps[] = {1, 10};
  for (int i = 0; i < 2; i++)
    CHECK(!pthread_create(&threads[i], NULL, use, &steps[i]));
  for (int i = 0; i < 2; i++)
    CHECK(!pthread_join(threads[i], NULL));

#ifdef _OPENMP
  // A mapping outlives the library that made it, and so does its name.
  int kept[8] = {0};
  void *library = dlopen("./one.so", RTLD_NOW);
  ((void (*)(int *, int))dlsym(library, "keep"))(kept, 4);
  CHECK(!dlclose(library));
#pragma omp target map(kept[:8])
  kept[0] = 1;
#endif
}
