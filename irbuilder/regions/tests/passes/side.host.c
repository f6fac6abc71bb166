// target: host
void f(void) {
#pragma omp target
  ;
}
