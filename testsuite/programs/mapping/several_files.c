// Files share public variables and indirect functions, and keep their static ones apart.
// sources: parts/several_files.c
#include "check.h"

#pragma omp begin declare target
static int own = 1;
extern int shared;
int other_own(void), linked_sum(void);
#pragma omp end declare target
extern int linked[2];
#pragma omp declare target link(linked)
extern int (*const chosen)(void);

int main(void) {
  int seen = 0;
  own = 2, shared = 30, linked[1] = 500;
#pragma omp target update to(own, shared)
#pragma omp target map(to : linked) map(from : seen)
  seen = own + shared + other_own() + linked_sum() + chosen();
  CHECK(seen == 2 + 30 + 4000 + 500 + 4000);
}
