void g(int);

void f(void) {
#pragma omp tile sizes(4)
  for (int i = 0; i < 10; i++)
    g(i);
#pragma omp reverse
  for (int i = 0; i < 10; i++)
    g(i);
}
