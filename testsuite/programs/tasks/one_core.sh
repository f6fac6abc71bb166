# On one core, a `target nowait` region needs no hidden threads, and still keeps its order.
cat >chain.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
  int x = 1;
  for (int k = 0; k < 10; k++) {
#pragma omp target nowait depend(inout: x) map(x)
    x = 2 * x + k;
  }
#pragma omp taskwait
  char command[64];
  sprintf(command, "echo %d with $(ls /proc/%d/task | wc -l) thread.", x, getpid());
  return system(command);
}
END
ferry -fopenmp --offload-arch=cpu chain.c -o chain
core=$(taskset -pc $$ | grep -o '[0-9]*$')
prints '2037 with 1 thread.' taskset -c "$core" ./chain
never 'with 1 thread.' env LIBOMP_USE_HIDDEN_HELPER_TASK=1 taskset -c "$core" ./chain
