# Each kind of fault in C with OpenMP, beside a correct twin that stays quiet.
. "$HERE/parts/twins.bash"
twins openmp.c -fopenmp

fails 'map(tofrom: grid.values[0:n])' ./wrong member
fails 'target update to(a)' ./wrong old_input
fails 'reduction(+: sum)' ./wrong no_reduction
fails 'private(square)' ./wrong no_private
fails 'different locks' ./wrong two_locks

FERRY_SANITIZE_IGNORE=stale,races ./wrong lost
FERRY_SANITIZE_IGNORE=stale,races ./wrong no_atomic
fails 'FERRY_SANITIZE_IGNORE names "bounds"' env FERRY_SANITIZE_IGNORE=bounds ./right

echo 'int main(void) { static char a[8]; char *p = a;
#pragma omp target enter data map(to: p[0:1 << 24])
}' >long.c
ferry -fopenmp -fsanitize=offload long.c -o long
fails "\`p[0:1 << 24]\` reaches past the end of the host's memory" ./long

echo '#include <omp.h>
#include <math.h>
static double twice(double x) { return 2 * x; }
int main(int count, char **words) {
  double (*on_host)(double) = twice, values[10] = {0};
#pragma omp target map(values)
  {
    double (*volatile own)(double) = twice, (*volatile library)(double) = cos;
    values[0] = own(1) + library(0) + (count == 2 ? on_host(1) : 0);
  }
  return omp_target_memcpy(omp_target_alloc(8, 0), values, count == 3 ? 80 : 8, 0, 0, 0, 1);
}' >more.c
ferry -fopenmp -fsanitize=offload more.c -o more -lm
./more
fails "calls a function of the host's through \`on_host\`" ./more call
fails 'a copy of 80 bytes from byte 0 does not fit' ./more long copy
FERRY_SANITIZE_IGNORE=lifetimes ./wrong freed_early
fails 'sum += fetched;' ./wrong copied_garbage
