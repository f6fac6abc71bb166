// No output is lost when the console fills, nor a call's that is longer than the console.
// env: FERRY_PRINT_BYTES=4K
#include "check.h"
#include <string.h>
#include <unistd.h>

enum { THREADS = 200, LINES = 5, LONG = 10000 };

int main(void) {
  static char text[LONG + 1], line[LONG + 2];
  memset(text, 'x', LONG);
  FILE *file = tmpfile();
  int own = dup(1);
  dup2(fileno(file), 1);
#pragma omp target teams distribute parallel for map(to : text)
  for (int i = 0; i < THREADS; i++) {
    for (int k = 0; k < LINES; k++)
      printf("%d %d\n", i, k);
    if (i % 50 == 0)
      printf("%s\n", text);
  }
  fflush(stdout);
  dup2(own, 1);

  int next[THREADS] = {0}, long_lines = 0, i, k;
  for (rewind(file); fgets(line, sizeof line, file);) {
    if (sscanf(line, "%d %d", &i, &k) == 2)
      CHECK(next[i]++ == k);
    else
      long_lines += strspn(line, "x") == LONG;
  }
  for (i = 0; i < THREADS; i++)
    CHECK(next[i] == LINES);
  CHECK(long_lines == THREADS / 50);
}
