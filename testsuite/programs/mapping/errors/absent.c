// An item with the present modifier must be present.
// devices: cpu emu32
// fails: `s.values`
// fails: absent.c:8

int main(void) {
  struct { int count, values[4]; } s = {0};
#pragma omp target map(present, to : s.values)
  s.values[0] = 1;
}
