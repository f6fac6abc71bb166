// A kernel that follows a wild pointer leaves what it has printed, and one message with its region.
// devices: cpu emu32 emu64 sm_90 gfx942
// prints: so far
// fails: bad_address.c:9
#include "check.h"

int main(int argc, char **argv) {
  long address = 64 * argc;
#pragma omp target
  {
    puts("so far");
    *(volatile int *)address = 1;
  }
}
