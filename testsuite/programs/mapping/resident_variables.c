// Variables that live on the device: static ones, pointers, linked ones and those of functions.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

int backing[2] = {4, 5};
#pragma omp begin declare target
static int counter = 10;
double *samples;
int *initialised = backing;
#pragma omp end declare target

int pointed_at = 1, *pointing = &pointed_at;
#pragma omp declare target enter(pointing)

static int linked[4];
int linked_scalar;
#pragma omp declare target link(linked, linked_scalar)

int only_on_device = 3;
#pragma omp declare target enter(only_on_device) device_type(nohost)

static int next_ticket(void) {
  static int ticket = 100;
  return ticket++;
}

static double sample(int i) { return samples[i]; }
static void bump(int i) { linked[i] += linked_scalar; }

int main(void) {
  int seen = 0;
#pragma omp target map(counter) map(from : seen)
  seen = ++counter + initialised[1] + only_on_device;
  CHECK(seen == 19 && counter == 10);
#pragma omp target update from(counter)
  CHECK(counter == 11 && omp_target_is_present(&counter, omp_get_default_device()));

#pragma omp target map(from : seen)
  seen = pointing == &pointed_at;
  CHECK(seen);

  double data[3] = {1, 2, 3};
  samples = data;
#pragma omp target data map(to : samples[ : 3])
  {
    data[2] = 0;
#pragma omp target map(from : seen)
    seen = sample(2);
  }
  CHECK(seen == 3 && samples == data);

  CHECK(!omp_target_is_present(linked, omp_get_default_device()));
  for (linked_scalar = 1; linked_scalar <= 2; linked_scalar++) {
#pragma omp target map(linked[2 : 2]) map(to : linked_scalar)
    bump(3);
  }
#pragma omp target
  linked_scalar = linked[3] * 2;
  CHECK(linked[3] == 3 && linked_scalar == 6);

  for (int i = 0; i < 2; i++) {
#pragma omp target map(from : seen)
    {
      static int visits;
      seen = next_ticket() + ++visits;
    }
  }
  CHECK(seen == 103 && next_ticket() == 100);
}
