// A bit-field has no bytes of its own.

int main(void) {
  struct { int low : 3, high : 5; } s = {0};
#pragma omp target enter data map(to : s.low) // error: is a bit-field
}
