// Stands for `open` in LLVM's Fortran runtime, which makes files that only their owner can read.
// Here the umask decides, as it does in C and with gfortran.

#include <fcntl.h>

__attribute__((visibility("hidden"))) int ferry_fortran_open(const char *path, int flags, ...) {
  return open(path, flags, 0666);
}
