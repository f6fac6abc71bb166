// An abort that is not a kernel's stays one, even from inside `free`.
// devices: gfx942
// env: MALLOC_ARENA_MAX=1
#include "check.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
#pragma omp target
    puts("a kernel has run");
    char *volatile block = malloc(5000), *volatile after = malloc(5000);
    free(block);
    free(block);
    _exit(after != NULL);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}
