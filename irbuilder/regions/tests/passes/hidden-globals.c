int g;
#pragma omp declare target(g)

void f(void) {
#pragma omp parallel private(g)
#pragma omp target map(from : g)
  g = 1;
}
