void f(int *counts, int bins) {
#pragma omp target teams num_teams(4) reduction(+ : counts[0 : bins])
  counts[0]++;
}
