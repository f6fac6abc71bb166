# What the host can count, a GPU's threads do not work out again; and warps take rows of their own.
ptx() { ferry -fopenmp -fopenacc -O2 --offload-arch=sm_90 --offload-device-only -S "$1" -o -; }

cat >nests.c <<'END'
double nests(int nz, int ny, int nx, double (*u)[65][65]) {
  double sum = 0;
#pragma omp target teams distribute parallel for collapse(3)
  for (int k = 1; k <= nz; k++)
    for (int j = 1; j <= ny; j++)
      for (int i = 1; i <= nx; i++) u[k][j][i] += 1;
#pragma acc parallel loop gang num_gangs(nz) num_workers(4) vector_length(32) reduction(+: sum)
  for (int k = 1; k <= nz; k++)
#pragma acc loop worker
    for (int j = 1; j <= ny; j++)
#pragma acc loop vector
      for (int i = 1; i <= nx; i++) sum += u[k][j][i];
  return sum;
}
END
never 'div.' ptx nests.c
never 'rem.' ptx nests.c

cat >rows.c <<'END'
void rows(int n, const int *starts, const double *values, double *sums) {
#pragma acc parallel loop gang worker
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma acc loop vector reduction(+: sum)
    for (int at = starts[i]; at < starts[i + 1]; at++) sum += values[at];
    sums[i] = sum;
  }
}
END
prints 'bar.warp.sync' ptx rows.c
never 'barrier.sync' ptx rows.c
never '.local' ptx rows.c
prints 'a loop says `worker`' ferry -fopenacc --explain -c rows.c

cat >histogram.c <<'END'
void histogram(int n, const unsigned char *keys, int *bins) {
#pragma omp target teams distribute parallel for reduction(+: bins[0:256])
  for (int i = 0; i < n; i++) bins[keys[i]]++;
}
END
prints 'atom.shared.add' ptx histogram.c
never '.local' ptx histogram.c

# A flat nest finds its place with 32 bits, and arrays of one shape share their bounds.
cat >shift.f90 <<'END'
subroutine shift(first, n, a, b, c, d)
  integer :: first, n
  real :: a(first:n, first:n), b(first:n, first:n), c(first:n, first:n), d(first:n, first:n)
  !$acc parallel loop collapse(2)
  do j = first, n
    do i = first, n
      a(i, j) = b(i, j) + c(i, j) + d(i, j)
    end do
  end do
end subroutine
END
prints 'mul.hi.u32' ptx shift.f90
never 'mul.hi.u64' ptx shift.f90
[[ $(ptx shift.f90 | grep -c 'mul.lo.s64') == 1 ]]

# A total that only the first thread uses is no variable of the team's.
cat >totals.c <<'END'
void totals(int n, const float *restrict values, float *restrict sums) {
#pragma omp target teams distribute thread_limit(256)
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma omp parallel for reduction(+: sum)
    for (int j = 0; j < n; j++) sum += values[i * n + j];
    sums[i] = sum;
  }
}
END
[[ $(ptx totals.c | grep -c '^\s*\.shared') == 1 ]]
[[ $(ptx totals.c | grep -c 'barrier.sync') -le 4 ]]
