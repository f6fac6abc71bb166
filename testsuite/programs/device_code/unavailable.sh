# What a GPU cannot have is named with the calls that lead to it, and costs only a default image.
cat > main.c <<'END'
int load(void);
static int step(void) { return load(); }
int main(void) {
  int found;
#pragma omp target map(from : found)
  found = step();
  return !found;
}
END
cat > load.c <<'END'
#include <stdlib.h>
int load(void) { return getenv("PATH") != NULL; }
END
fails '`getenv` is not in a GPU'\''s C library
    used by `load`
    reached from `step`
    reached from the region at line 5 of `main`' ferry -fopenmp -O2 --offload-arch=sm_90 main.c load.c
prints 'warning' ferry -fopenmp main.c load.c -o program
./program

cc -c load.c
fails '`load` has no device code' ferry -fopenmp --offload-arch=cpu main.c load.o
