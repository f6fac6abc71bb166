// A length whose bytes wrap round to a small number is not taken for that number.
// devices: cpu emu32
// fails: `p[0:n]`
// fails: overflow
// fails: overflowing_length.c:10

int main(int argc, char **argv) {
  double data[2], *p = data;
  long n = (1L << 61) + argc;
#pragma omp target enter data map(alloc : p[0:n])
}
