# A section that the host has no memory for gets a message, and none of it moves.
cat >main.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
char *a;
void show(void) { printf("a[0] is %d\n", a[0]); }
int main(int count, char **words) {
  a = mmap(0, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  a[0] = 7;
  mprotect(a + 4096, 4096, *words[1] == 'r' ? PROT_READ : PROT_NONE);
  atexit(show);
  char *small = malloc(100), *wild = (char *)4096;
  switch (*words[1]) {
  case 't':
#pragma omp target enter data map(to : small[:1L << 30])
    break;
  case 'w':
#pragma omp target enter data map(to : wild[:8])
    break;
  case 'f':
  case 'r':
#pragma omp target map(from : a[:9000])
    a[0] = 1;
    break;
  case 'u':
#pragma omp target data map(alloc : a[:9000])
  {
#pragma omp target update from(a[:4096])
    a[0] = 7;
#pragma omp target update from(a[:5000])
  } break;
  case 'e':
#pragma omp target enter data map(alloc : a[:9000])
#pragma omp target exit data map(from : a[:9000])
    break;
  case 'p':
#pragma acc serial firstprivate(a[:9000])
    a[0] = 1;
  }
}
END
ferry -fopenmp -fopenacc --offload-arch=cpu main.c -o main
fails '`small[:1L << 30]` reaches past the end' ./main to
fails '`wild[:8]` is not in the host' ./main wild
fails 'read-only memory' ./main read_only
for way in from update exit private; do
    fails 'bytes, of at most 4096' ./main $way
    fails 'a[0] is 7' ./main $way
done
