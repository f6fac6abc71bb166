# Batch systems limit a job's address space. The sanitizer still starts, and still finds faults.
cat >large.c <<'END'
#include <stdlib.h>
int main(int count, char **words) {
  long n = atol(words[1]), sum = 0;
  char *a = calloc(n, 1);
#pragma omp target teams distribute parallel for map(to: a[0:n]) reduction(+: sum) thread_limit(1024)
  for (long i = 0; i < 20000; i++) sum += 1 + a[count > 2 ? i + n : i];
  return sum != 20000;
}
END
ferry -fopenmp -O2 -fsanitize=offload large.c -o large
ulimit -v 3000000
FERRY_EMU_THREADS=16 ./large 20000000
fails 'outside its mapped section' ./large 20000 astray
fails "does not fit in the device's memory" ./large 400000000
