// Opens and closes the library several times, while data stays mapped.
#include "check.h"
#include <dlfcn.h>

int main(void) {
  int value = 1;
#pragma omp target data map(value)
  for (int round = 0; round < 3; round++) {
    void *library = dlopen("./libscale.so", RTLD_NOW);
    CHECK(library);
    int (*scale_all)(int *, int) = dlsym(library, "scale_all");
    CHECK(scale_all(&value, 1) == 1 && value == 1);
    CHECK(!dlclose(library));
#pragma omp target map(value)
    value++;
  }
  CHECK(value == 40);
}
