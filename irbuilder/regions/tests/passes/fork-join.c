void elsewhere(int *);

static void callee(void) {
  int y;
  elsewhere(&y);
}

void f(void) {
#pragma omp target
  {
    int x;
    elsewhere(&x);
    callee();
  }
}
