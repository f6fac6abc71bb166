// assert, abort and exit stop the program with one message, after the kernel's own output.
#include "check.h"
#include <assert.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void fail(char how) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 500; i++) {
    if (i == 3 && how == 'b') {
      printf("last words\n");
      abort();
    }
    if (i == 3 && how == 'e')
      exit(-12);
    assert(how != 'a' || i < 100);
  }
}

// Runs this program again, and returns all that it printed on its way to failing.
static const char *failure(char *program, char *how) {
  static char output[4096];
  FILE *log = tmpfile();
  pid_t child = fork();
  if (child == 0) {
    dup2(fileno(log), STDOUT_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    execl(program, program, how, (char *)0);
    _exit(0);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) != 0);
  rewind(log);
  output[fread(output, 1, sizeof output - 1, log)] = 0;
  return output;
}

int main(int count, char **arguments) {
  fail(count > 1 ? arguments[1][0] : 0);
  if (count > 1)
    return 0;

  const char *output = failure(arguments[0], "a");
  const char *message = strstr(output, "assertion `how != 'a' || i < 100` failed in ");
  CHECK(message && strstr(message, "failures.c:17") && !strstr(message + 1, "assertion"));
  output = failure(arguments[0], "b");
  CHECK(strstr(output, "last words\n") && strstr(output, "device code called `abort`"));
  CHECK(strstr(failure(arguments[0], "e"), "device code called `exit(-12)`"));
}
