// Loops that are both C and C++, and whose treatment rests on what their function does elsewhere.
#include <stdlib.h>
#ifdef __cplusplus
extern "C" {
#endif
void use(const double *data);
void note(double value);

void promised(int n, double *__restrict x, const double *y) {
#pragma acc kernels present(x[0 : n], y[0 : n + 1])
  for (int i = 0; i < n; i++) x[i] = y[i] + y[i + 1];
}

void broken_promise(int n, double *__restrict x) {
  double *y = x + 1;
#pragma acc kernels present(x[0 : n + 1])
  for (int i = 0; i < n; i++) y[i] = x[i];
}

void allocated(int n) {
  double *x = (double *)malloc(n * 8), *y = (double *)calloc(n + 1, 8);
#pragma acc kernels copyout(x[0 : n]) copyin(y[0 : n + 1])
  for (int i = 0; i < n; i++) x[i] = y[i + 1];
  use(x);
}

void reassigned(int n, int is_shared) {
  double *x = (double *)malloc(n * 8), *y = (double *)calloc(n + 1, 8);
  if (is_shared) x = y;
#pragma acc kernels copy(x[0 : n], y[0 : n + 1])
  for (int i = 0; i < n; i++) x[i] = y[i + 1];
  use(x);
}

void scratch(int n, double *x) {
  int i, k;
  double t, row[4];
#pragma acc kernels present(x[0 : n])
  for (i = 0; i < n; i++) {
    t = x[i];
    for (k = 0; k < 4; k++) row[k] = t * k;
    x[i] = row[1] + row[3];
  }
  for (i = 0; i < n; i++) {
    t = x[i];
    note(t);
  }
}

void read_after_a_jump(int n, double *x) {
  double t = 0;
  for (int step = 0; step < n; step++) {
#pragma acc kernels present(x[0 : n])
    for (int i = 0; i < n; i++) {
      t = x[i];
      x[i] = t * t;
    }
    if (step == 3) break;
    t = 1;
  }
  note(t);
}

void read_next_time(int n, double *x) {
  double t = 0;
  for (int step = 0; step < n; step++) {
    note(t);
#pragma acc kernels present(x[0 : n])
    for (int i = 0; i < n; i++) {
      t = x[i];
      x[i] = t * t;
    }
  }
}

void mapped_elsewhere(int n, double *x, double factor) {
#pragma acc enter data copyin(factor)
#pragma acc kernels present(x[0 : n])
  for (int i = 0; i < n; i++) x[i] *= factor;
#pragma acc exit data delete (factor)
}
#ifdef __cplusplus
}
#endif
