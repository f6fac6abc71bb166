# One host thread sends data that another's kernel is using. Flags make sure that the two overlap.
cat >overlap.c <<'END'
#include <omp.h>
int main(int count, char **words) {
  int used = 1, spare = 1, started = 0, released = 0;
#pragma omp target data map(used, spare, started, released)
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
#pragma omp target map(used, started, released)
    {
      int seen = used;
#pragma omp atomic write
      started = seen;
      do {
#pragma omp atomic read
        seen = released;
      } while (!seen);
    }
  } else {
    while (!started) {
#pragma omp target update from(started)
    }
    used = spare = released = 2;
#pragma omp target update to(spare)
#pragma omp target update to(used) if(count > 1)
#pragma omp target update to(released)
  }
}
END
ferry -fopenmp -O1 -fsanitize=offload overlap.c -o overlap
export FERRY_SANITIZE_IGNORE=stale
never error ./overlap
fails 'the host copies `used` while the device may still be using it' ./overlap race
fails 'another host thread is running this' ./overlap race
