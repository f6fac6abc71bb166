// Inline assembly with registers, memory, immediates and named operands.
#include "check.h"

__asm__(".pushsection .data\nfrom_assembly: .long 42\n.popsection");
extern int from_assembly __attribute__((visibility("hidden")));

int main(void) {
  int sum = 5, stored;
  __asm__("addl %[step], %[sum]" : [sum] "+r"(sum) : [step] "i"(2 + 1) : "cc");
  __asm__ volatile("movl %1, %0" : "=m"(stored) : "r"(sum));
  __asm__ volatile("" ::: "memory");
  CHECK(sum == 8 && stored == 8 && from_assembly == 42);

  unsigned long low, high;
  __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(1ul << 63), "rm"(6ul) : "cc");
  CHECK(low == 0 && high == 3);
}
