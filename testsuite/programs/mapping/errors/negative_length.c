// A negative length is reported, even in a section that is cut around a member.
// devices: cpu emu32
// fails: `cells[0:n]`
// fails: negative
// fails: negative_length.c:10

int main(int argc, char **argv) {
  struct { int a, b; } cells[4] = {0};
  int n = -argc;
#pragma omp target map(to : cells[0:n]) map(from : cells[0].b)
  cells[0].b = 1;
}
