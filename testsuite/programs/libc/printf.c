// A kernel's output is formatted as the host's is, in order with it, and one call is never torn.
#include "check.h"
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void report(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

static void print_everything(void) {
  char unterminated[3] = {'a', 'b', 'c'};
  printf("%d %5u %-4x| %c %lld %zu %hhd\n", -3, 4u, 255, 'q', -(1LL << 40), sizeof(double), 257);
  printf("%f %d %.3e %g %a 100%%\n", 1.5f, 7, 12345.678, 1e-7, 0.5);
  printf("[%s] [%8s] [%.3s] [%*.*s] %p\n", "one", "two", unterminated, -5, 2, unterminated, (void *)16);
  puts("a line");
  putchar('x');
  fputs("y\n", stdout);
  fprintf(stdout, "%s=%ld\n", "n", 9L);
  report("%d %g %s\n", 1, 2.0, "three");
}

enum { LINES = 1000 };

int main(void) {
  FILE *log = tmpfile();
  CHECK(log && dup2(fileno(log), STDOUT_FILENO) >= 0);

  print_everything();
  fflush(stdout);
  long length = lseek(STDOUT_FILENO, 0, SEEK_CUR);
#pragma omp target
  print_everything();
  printf("between\n");
#pragma omp target teams distribute parallel for
  for (int i = 0; i < LINES; i++)
    printf("line %d of %s\n", i, "many");
  fflush(stdout);

  char host[512] = "", device[512] = "", line[64];
  rewind(log);
  CHECK(fread(host, length, 1, log) == 1 && fread(device, length, 1, log) == 1);
  CHECK(strcmp(host, device) == 0);
  CHECK(fgets(line, sizeof line, log) && strcmp(line, "between\n") == 0);
  char seen[LINES] = {0};
  for (int count = 0, i; count < LINES; count++) {
    CHECK(fgets(line, sizeof line, log) && sscanf(line, "line %d", &i) == 1);
    CHECK(strstr(line, " of many\n") && i >= 0 && i < LINES && !seen[i]++);
  }
  CHECK(fgetc(log) == EOF);
}
