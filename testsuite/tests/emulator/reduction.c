// Sums in teams of many warps, with elements that pass between the warps one after another.
int main(void) {
  long sums[3] = {0};
#pragma omp target teams distribute parallel for reduction(+: sums) num_teams(8) thread_limit(256)
  for (int i = 0; i < 30000; i++)
    sums[i % 3] += i;
  return !(sums[0] == 149985000 && sums[1] == 149995000 && sums[2] == 150005000);
}
