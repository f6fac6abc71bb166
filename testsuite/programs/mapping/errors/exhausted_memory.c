// An item that no device has room for.
// devices: cpu emu32
// fails: `p[0:n]`
// fails: exhausted_memory.c:9

int main(void) {
  char data[2], *p = data;
  long n = 1L << 55;
#pragma omp target enter data map(alloc : p[0:n])
}
