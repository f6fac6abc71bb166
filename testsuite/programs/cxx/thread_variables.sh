# A thread's variable that another file initialises is initialised when a construct first uses it.
cat >seed.cpp <<'END'
int first_seed() { static volatile int first = 21; return first; }
thread_local int seed = first_seed();
extern int spare;
#pragma omp threadprivate(spare)
int spare = first_seed() + 1;
END
cat >main.cpp <<'END'
#include <stdio.h>
extern thread_local int seed;
extern int spare;
#pragma omp threadprivate(spare)
int main() {
  int seeds = 0, spares = 0;
#pragma omp parallel num_threads(2) reduction(+ : seeds)
  seeds += seed;
#pragma omp parallel num_threads(3) reduction(+ : spares)
  spares += spare;
  spare = 5;
#pragma omp parallel num_threads(3) reduction(+ : spares) copyin(spare)
  spares += spare;
  printf("%d %d\n", seeds, spares);
}
END
ferry++ -fopenmp --offload-arch=cpu main.cpp seed.cpp
prints '42 81' ./a.out
