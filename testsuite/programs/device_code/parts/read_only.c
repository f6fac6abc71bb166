double a[100], b[100], c[100];

#if defined GLOBALS
void f(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++) {
    a[i] = b[i] + 1;
    c[i] = b[i] * 2;
  }
}
#elif defined RESTRICTED || defined PLAIN
#ifdef PLAIN
#define restrict
#endif
void f(double *restrict x, double *restrict y, double *restrict z) {
#pragma acc parallel loop
  for (int i = 0; i < 100; i++) {
    x[i] = y[i] + 1;
    z[i] = y[i] * 2;
  }
}
#elif defined IN_DATA_REGION
void f(double *restrict x, double *restrict y, double *restrict z) {
#pragma acc data copy(x[0:100], y[0:100], z[0:100])
#pragma acc parallel loop
  for (int i = 0; i < 100; i++) {
    x[i] = y[i] + 1;
    z[i] = y[i] * 2;
  }
}
#elif defined TESTED
void f(double *x, double *y, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    x[i] = y[i] + y[i + 1];
}
#elif defined CALLED
static void put(double *place, double value) { *place = value; }
void f(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++) {
    put(&a[i], b[i] + 1);
    put(&c[i], b[i] * 2);
  }
}
#elif defined TYPES
void f(double *x, double *y, long *index) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++)
    x[i] = y[index[i]];
}
#elif defined UPDATED
// `b` is written, and its second load goes all the same.
void f(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 100; i++) {
    a[i] = b[i] + 1;
    b[i] = b[i] * 2;
  }
}
#endif
