// The stored objects and executables: a mapper, a queue of OpenACC's, and a kernel that prints.

#include <omp.h>
#include <stdio.h>

#include "library.h"

struct row {
  int n, *values;
};
#pragma omp declare mapper(struct row r) map(r, r.values[0:r.n])

int main(void) {
  int values[4] = {1, 2, 3, 4};
  struct row row = {4, values};
#pragma omp target nowait depend(out: row)
  {
    for (int i = 0; i < row.n; i++) row.values[i] *= 2;
    printf("on the host: %d\n", omp_is_initial_device());
  }
#pragma omp taskwait
#pragma acc parallel loop copy(values) async(1)
  for (int i = 0; i < 4; i++) values[i] += i;
#pragma acc wait(1)
  printf("%d %ld %d\n", values[3], flat_then_reduced(100), team_then_fork_join(10));
}
