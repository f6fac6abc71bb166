// Items that cannot be mapped.

int main(void) {
  int unlisted = 0;
#pragma omp target defaultmap(none) // error: `unlisted`
  unlisted++;
}
