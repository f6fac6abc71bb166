// A ring of cells is cut among the ranks of MPI, and each rank keeps its part on its device. At
// each step only the cells at the ends travel: to the host, to the neighbour, and to its device.
//
//   OMPI_CC=ferry mpicc -fopenmp -O2 halo.c -o halo && mpirun -n 2 ./halo

#include <mpi.h>
#include <stdio.h>

enum { CELLS = 1000, STEPS = 20 };

// Cells 0 and CELLS + 1 are copies of the neighbours' ends.
static long cells[CELLS + 2], next[CELLS + 2];

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  cells[1] = rank == 0;

  long sum = 0, total;
#pragma omp target data map(to : cells) map(alloc : next)
  {
    for (int step = 0; step < STEPS; step++) {
#pragma omp target update from(cells[1 : 1], cells[CELLS : 1])
      MPI_Sendrecv(&cells[1], 1, MPI_LONG, left, 0, &cells[CELLS + 1], 1, MPI_LONG, right, 0,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      MPI_Sendrecv(&cells[CELLS], 1, MPI_LONG, right, 1, &cells[0], 1, MPI_LONG, left, 1,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(cells[0 : 1], cells[CELLS + 1 : 1])

#pragma omp target teams distribute parallel for
      for (int i = 1; i <= CELLS; i++)
        next[i] = cells[i - 1] + cells[i + 1];
#pragma omp target teams distribute parallel for
      for (int i = 1; i <= CELLS; i++)
        cells[i] = next[i];
    }
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 1; i <= CELLS; i++)
      sum += cells[i];
  }

  // Each step gives every cell's value to both of its neighbours, so the total doubles.
  MPI_Allreduce(&sum, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    printf("%d ranks hold %ld in all\n", ranks, total);
  MPI_Finalize();
  return total != 1L << STEPS;
}
