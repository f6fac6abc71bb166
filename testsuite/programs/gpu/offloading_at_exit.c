// Exit handlers from before the first offload, and destructors, can still use the device.
// prints: handler 2
// prints: destructor 3
#include "check.h"

static int a[100];

static void step(const char *who) {
#pragma omp target
  a[0]++;
#pragma omp target update from(a)
  printf("%s %d\n", who, a[0]);
}

static void handler(void) { step("handler"); }

__attribute__((destructor)) static void destructor(void) {
  step("destructor");
#pragma omp target exit data map(delete : a)
}

int main(void) {
  atexit(handler);
#pragma omp target enter data map(to : a)
  step("main");
}
