// Device variables and functions may have names that PTX reserves or cannot spell.
#include "check.h"

#pragma omp begin declare target
int WARP_SZ = 1, _ = 2, $ = 3, größe = 4, func_retval0 = 5, v$_ = 6, __local_depot0 = 7;
static int param0 = 8;
__attribute__((noinline)) int generic(int x) { return x + func_retval0 + param0++; }
__attribute__((noinline)) int function_name(int x) { return generic(x) + __local_depot0; }
#pragma omp end declare target

int main(void) {
  WARP_SZ = 10, _ = 20, größe = 40;
#pragma omp target update to(WARP_SZ, _, größe)
#pragma omp target
  $ += function_name(WARP_SZ + _ + größe + v$_);
#pragma omp target update from($)
  CHECK($ == 3 + 76 + 13 + 7);
}
