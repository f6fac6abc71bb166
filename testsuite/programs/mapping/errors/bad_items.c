// Items that cannot be mapped.

int main(void) {
  struct { int low : 3, *data; } s = {0};
  int grid[4][4], unlisted = 0;
#pragma omp target enter data map(to : s.low) // error: is a bit-field
#pragma omp target enter data map(to : grid[0:2][0:2]) // error: contiguous
#pragma omp target defaultmap(none) // error: `unlisted`
  unlisted++;
}
