// Each argument picks a region that is wrong in its own way.
#include <omp.h>
#include <string.h>

int main(int count, char **arguments) {
  int *nowhere = 0;
  if (strcmp(arguments[1], "skipped") == 0) {
#pragma omp target parallel num_threads(64)
    if (omp_get_thread_num() != 5) {
#pragma omp barrier // skipped
    }
  } else if (strcmp(arguments[1], "different") == 0) {
#pragma omp target parallel num_threads(64)
    if (omp_get_thread_num() < 32) {
#pragma omp barrier // different
    } else {
#pragma omp barrier
    }
  } else if (strcmp(arguments[1], "deadlock") == 0) {
#pragma omp target parallel num_threads(64)
    {
#pragma omp critical // deadlock
      {
        extern void meet(void);
        meet();
      }
    }
  } else if (strcmp(arguments[1], "pointer") == 0) {
#pragma omp target is_device_ptr(nowhere) // pointer
    nowhere[count] = 1;
  }
}

#pragma omp begin declare target
void meet(void) {
#pragma omp barrier
}
#pragma omp end declare target
