# A run lists each distinct finding once, goes on to its end, and then fails.
cat >three.c <<'END'
#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) {
  int a[500] = {0}, b[500] = {0}, c[500] = {0};
  for (int round = 0; round < 3; round++) {
#pragma omp target teams distribute parallel for map(from: a) map(b[0:400], c)
    for (int i = 0; i < 500; i++) {
      a[i] += 1;
      b[i] = 1;
      c[0] += i;
    }
  }
  puts("the end");
  if (count > 1) _exit(0);
}
END
ferry -fopenmp -O2 -fsanitize=offload three.c -o three
fails 'the device reads `a`, which nothing has written' ./three
fails 'the device writes `b` outside its mapped section' ./three
fails "the device's threads race on \`c\`" ./three
fails 'the end' ./three
fails 'the sanitizer found 3 faults' ./three
fails 'the sanitizer found 3 faults' ./three abruptly
test "$(./three 2>&1 | grep -c '^error')" = 3

export FERRY_SANITIZE_FINDINGS=1
fails 'the sanitizer found 1 fault' ./three
test "$(./three 2>&1 | grep -c '^error\|the end')" = 1
