// Each construct that can be cancelled, with cancellation off and then on.
#include "check.h"
#include <omp.h>
#include <unistd.h>

static void regions(int is_on) {
  for (int round = 0; round < 50; round++) {
    int before = 0, after = 0, threads = 0, sum = 0;
#pragma omp parallel num_threads(4) reduction(+ : before, after, threads)
    {
      threads++;
#pragma omp barrier
      before++;
#pragma omp cancel parallel if (omp_get_thread_num() == round % omp_get_num_threads())
#pragma omp for reduction(+ : sum) schedule(dynamic)
      for (int i = 0; i < 10; i++) sum += i;
      after++;
    }
    CHECK(before == threads && after == (is_on ? 0 : threads) && sum == (is_on ? 0 : 45));
  }
}

static void loops(int is_on) {
  long cut = 0, whole = 0;
  int sections = 0;
#pragma omp parallel num_threads(4)
  for (int round = 0; round < 20; round++) {
#pragma omp for schedule(runtime) collapse(2) reduction(+ : cut)
    for (int i = 0; i < 100; i++)
      for (int j = 0; j < 10; j++) {
        cut++;
#pragma omp cancel for if (j == 5)
      }
#pragma omp for schedule(dynamic) reduction(+ : whole)
    for (int i = 0; i < 100; i++) {
#pragma omp cancellation point for
      whole++;
    }
#pragma omp sections
    {
      {
#pragma omp cancel sections
        sections++;
      }
    }
  }
  CHECK(is_on ? cut < 20000 : cut == 20000);
  CHECK(whole == 2000 && sections == (is_on ? 0 : 20));
}

static void groups(int is_on) {
  int ran = 0, order = 0;
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp taskgroup
  for (int i = 0; i < 50; i++) {
#pragma omp task depend(inout : order)
    {
#pragma omp cancellation point taskgroup
#pragma omp cancel taskgroup if (i == 10)
      ran++;
    }
  }
  CHECK(ran == (is_on ? 10 : 50));
}

int main(int count, char **arguments) {
  int is_on = omp_get_cancellation();
  regions(is_on), loops(is_on), groups(is_on);
  if (count == 1) {
    setenv("OMP_CANCELLATION", "true", 1);
    execl(arguments[0], arguments[0], "again", (char *)0);
  }
  CHECK(is_on);
}
