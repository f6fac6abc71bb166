void f(int lost, int kept) {
#pragma omp target map(kept)
#pragma omp teams reduction(+ : lost, kept)
  lost++, kept++;
}
