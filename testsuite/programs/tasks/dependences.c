// Every kind of dependence orders tasks, whether it is spelled out, iterated or in an object.
#include "check.h"
#include <omp.h>
#include <unistd.h>

static void chain(void) {
  int x = 1, readers = 0, exclusive = 0;
#pragma omp task shared(x) depend(out : x)
  usleep(2000), x = 2;
  for (int i = 0; i < 4; i++) {
#pragma omp task shared(x, readers) depend(inoutset : x)
#pragma omp atomic
    readers += x;
  }
  for (int i = 0; i < 8; i++) {
#pragma omp task shared(readers, exclusive) depend(mutexinoutset : exclusive) depend(in : x)
    {
      int before = exclusive;
      usleep(200);
      exclusive = before + readers;
    }
  }
#pragma omp task if (0) shared(exclusive) depend(inout : exclusive)
  exclusive++;
  CHECK(exclusive == 65);
#pragma omp taskwait
}

static void iterated(int n) {
  int cells[n][4], sum = 0;
  for (int i = 0; i < n; i++) {
#pragma omp task shared(cells) depend(out : cells[i][1 : 2])
    usleep(500), cells[i][1] = i;
  }
#pragma omp task shared(cells, sum) depend(iterator(i = n - 1 : -1 : -1, j = 1 : 2), in : cells[i][j]) \
    depend(iterator(k = 0 : 0), out : cells[k]) depend(out : sum)
  for (int i = 0; i < n; i++) sum += cells[i][1];
#pragma omp taskwait depend(in : sum)
  CHECK(sum == n * (n - 1) / 2);
}

static void objects(void) {
  int x = 0, y = 0, z = 0;
  omp_depend_t object;
#pragma omp depobj(object) depend(out : x)
#pragma omp task shared(x) depend(depobj : object)
  usleep(2000), x = 1;
#pragma omp depobj(object) update(in)
#pragma omp task shared(x, y) depend(depobj : object) depend(out : y)
  usleep(2000), y = x + 1;
#pragma omp depobj(object) destroy
#pragma omp taskwait nowait depend(in : y) depend(out : z)
#pragma omp task shared(y, z) depend(inout : z)
  z = y + 1;
#pragma omp task shared(x, z) depend(inout : omp_all_memory)
  x = z + 1;
#pragma omp taskwait
  CHECK(x == 4);
}

static void detached(void) {
  omp_event_handle_t event;
  int x = 0, y = 0;
#pragma omp task detach(event) depend(out : x)
  ;
#pragma omp task shared(x, y) depend(in : x)
  y = x;
  usleep(2000);
  x = 5;
  omp_fulfill_event(event);
#pragma omp task detach(event)
  omp_fulfill_event(event);
#pragma omp taskwait
  CHECK(y == 5);
}

int main(void) {
#pragma omp parallel num_threads(4)
#pragma omp single
  chain(), iterated(9), objects(), detached();
}
