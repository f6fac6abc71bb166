void f(void) {
#pragma omp target
  ;
}
