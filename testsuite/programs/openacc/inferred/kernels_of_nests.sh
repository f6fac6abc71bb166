# The kernel that each kind of nest gets.
explain() { cat > nest.c; ferry -fopenacc -fopenmp --offload-arch=cpu --explain -fsyntax-only nest.c > said 2>&1; }
is_one_flat_kernel() {
  prints flat grep '  kernel ' said
  test "$(grep -c '  kernel ' said)" = 1
}

explain <<'END'
typedef struct { int n; double *restrict u, *restrict v, dt; } field;
void bound_in_member(field *f) {
#pragma acc kernels present(f[0:1])
  for (int i = 0; i < f->n; i++) f->u[i] += f->dt * f->v[i];
}
END
prints grid-stride grep '  kernel ' said
never 'two versions' cat said

explain <<'END'
void by_columns(int n, double a[restrict][512], double b[restrict][512]) {
#pragma acc kernels
  for (int i = 0; i < 512; i++)
    for (int j = 0; j < n; j++) a[j][i] = b[j][i];
}
END
prints 'neighbouring values of `i`' cat said
is_one_flat_kernel

# An inner loop with no directive goes to the threads.
for directive in 'acc parallel loop gang' 'acc parallel loop' 'acc kernels loop independent'; do
  explain <<END
static inline int at(int i, int j, int nx) { return j * nx + i; }
void rows(int nx, int ny, double *restrict a, double *restrict b) {
#pragma $directive
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) a[at(i, j, nx)] = b[at(i, j, nx)];
}
END
  prints '2 nested loops' grep 'gang vector' said
  is_one_flat_kernel
done

for directives in 'target teams loop@' 'target@' 'target teams distribute parallel for@#pragma omp simd'; do
  test "$directives" != target@ && outer=${directives%@*} || outer=$'target\n#pragma omp loop'
  explain <<END
void rows(int nx, int ny, double *restrict a, double *restrict b) {
#pragma omp $outer
  for (int j = 0; j < ny; j++)
${directives#*@}
    for (int i = 0; i < nx; i++) a[j * nx + i] = b[j * nx + i];
}
END
  prints 'its iterations are independent' grep ' parallel  ' said
  is_one_flat_kernel
done

# If that takes a test, the host chooses between two flat kernels.
for directive in 'acc parallel loop' 'acc kernels loop independent' 'omp target teams loop'; do
  explain <<END
void rows(int nx, int ny, double *a, double *b) {
#pragma $directive
  for (int j = 0; j < ny; j++)
    for (int i = 0; i < nx; i++) a[j * nx + i] = b[j * nx + i];
}
END
  prints 'two versions' cat said
  test "$(grep -c '  kernel  *flat' said)" = 2
done

# The threads go to the loop that walks along the matrix.
explain <<'END'
void products(int n, double *restrict m, double *restrict x, double *restrict y) {
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += m[i * n + j] * x[j];
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += m[j * n + i] * x[j];
}
END
prints 'a reduction of `y`' grep 'line 4 .*vector' said
prints 'gang vector' grep 'line 6 ' said
prints 'in each thread' grep 'line 7 ' said

explain <<'END'
void row_pointers(int n, int m, double *restrict *restrict a, double *restrict *restrict b) {
#pragma acc kernels copy(a[0:n][0:m]) copyin(b[0:n][0:m])
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) a[j][i] = 2 * b[j][i];
}
END
is_one_flat_kernel

explain <<'END'
void scratch_array(int n, double *restrict a) {
  double t[5];
#pragma acc kernels
  for (int i = 0; i < n; i++) {
    for (int m = 0; m < 5; m++) t[m] = a[5 * i + m];
    for (int m = 0; m < 5; m++) a[5 * i + m] = t[4 - m];
  }
}
END
is_one_flat_kernel

# A row that may be short gets the threads only after a test.
explain <<'END'
void short_rows(int n, int m, double *restrict a, double *restrict y) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    double s = 0;
    for (int k = 0; k < m; k++) s += a[i * m + k];
    y[i] = s;
  }
}
END
prints "gang  " grep '  kernel ' said
prints flat grep '  kernel ' said

# The host follows a loop that ends when the device's data says so.
explain <<'END'
void converge(int n, double *a) {
#pragma acc kernels
  for (int t = 0; t < n; t++) {
    for (int i = 0; i < n; i++) a[i] /= 2;
    if (a[0] < 1) break;
  }
}
END
prints 'gang vector' grep 'line 4 ' said

# Each iteration keeps to its own column, which needs no test.
for loop in 'for (int j = k; j < n; j++) m[j][k] = m[k][j];' \
  'for (int j = 0; j < n; j++) { for (int i = 0; i < j; i++) m[i][j] += 1; m[k][j] *= 2; }'; do
  explain <<END
void columns(int n, int k, double m[64][64]) {
#pragma acc kernels
  $loop
}
END
  is_one_flat_kernel
done

# A thread finds its next element of a collapsed nest without dividing.
cat > nest.c <<'END'
void add(int nz, int ny, int nx, double (*u)[65][65], double (*r)[65][65]) {
#pragma acc parallel loop gang num_gangs(nz) num_workers(4) vector_length(32)
  for (int k = 1; k <= nz; k++)
#pragma acc loop worker
    for (int j = 1; j <= ny; j++)
#pragma acc loop vector
      for (int i = 1; i <= nx; i++) u[k][j][i] += r[k][j][i];
}
END
ferry -fopenacc -O2 --offload-arch=sm_90 --offload-device-only -S nest.c -o nest.ptx
sed -n '/Loop Header/,$p' nest.ptx > loop.ptx
prints st.global cat loop.ptx
never 'div.' cat loop.ptx

# A loop that is proven, and gets no level, still has its row.
cat > confined.c <<'END'
void f(double a[restrict 99][99], double s[restrict 99]) {
#pragma acc parallel
#pragma acc loop auto
  for (int t = 1; t < 99; t++) {
#pragma acc loop auto
    for (int i = 0; i < 99; i++) {
      s[i] = t;
#pragma acc loop auto
      for (int j = 0; j < 99; j++) a[i][j] += t;
    }
  }
}
END
prints 'loop at line 9 ' ferry -fopenacc --explain -fsyntax-only confined.c
