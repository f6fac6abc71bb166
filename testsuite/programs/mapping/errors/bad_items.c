// Items that cannot be mapped.

int main(void) {
  int grid[4][4], unlisted = 0;
#pragma omp target enter data map(to : grid[0:2][0:2]) // error: contiguous
#pragma omp target defaultmap(none) // error: `unlisted`
  unlisted++;
}
