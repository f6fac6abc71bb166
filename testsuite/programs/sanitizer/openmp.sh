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
