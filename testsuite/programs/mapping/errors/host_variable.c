// A function that a kernel calls cannot use a variable that only the host has.
// error: `on_host`

static int on_host;
static int read_it(void) { return on_host; }

int main(void) {
  int seen;
#pragma omp target map(from : seen)
  seen = read_it();
  return seen;
}
