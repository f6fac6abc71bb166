void g(int, int);

void f(int shared) {
#pragma omp parallel
  {
    int own = 1;
#pragma omp task
    g(own, shared);
  }
}
