// Heat spreads through a square plate whose top edge is hot. The plate stays on the device for all
// of the steps, and only the change of each step comes back.
//
//   ferry -fopenmp -O2 heat.c -o heat -lm && ./heat

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 256, CELLS = SIDE * SIDE, STEPS = 200 };

// Returns the greatest change of any cell.
static double step(const double *from, double *to) {
  double change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : change)
  for (int row = 1; row < SIDE - 1; row++)
    for (int column = 1; column < SIDE - 1; column++) {
      int at = row * SIDE + column;
      to[at] = (from[at - 1] + from[at + 1] + from[at - SIDE] + from[at + SIDE]) / 4;
      change = fmax(change, fabs(to[at] - from[at]));
    }
  return change;
}

int main(void) {
  double *plate = calloc(CELLS, sizeof *plate), *next = calloc(CELLS, sizeof *next);
  if (!plate || !next)
    return 1;
  for (int column = 0; column < SIDE; column++)
    plate[column] = next[column] = 100;

  int is_host = 1;
#pragma omp target map(from : is_host)
  is_host = omp_is_initial_device();

  double change = 0, start = omp_get_wtime();
#pragma omp target data map(tofrom : plate[0 : CELLS]) map(to : next[0 : CELLS])
  for (int done = 0; done < STEPS; done += 2) {
    step(plate, next);
    change = step(next, plate);
  }
  printf("%d steps on %s took %.3f s\n", STEPS, is_host ? "the host" : "a device",
         omp_get_wtime() - start);
  printf("the last changed a cell by %.4f, and 5 cells from the edge it is %.2f degrees\n", change,
         plate[5 * SIDE + SIDE / 2]);
  free(plate);
  free(next);
}
