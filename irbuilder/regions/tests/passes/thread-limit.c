void f(int limit) {
#pragma omp target thread_limit(limit)
  ;
}
