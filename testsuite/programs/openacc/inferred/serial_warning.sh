# A nest of `kernels` that one thread runs gets a warning, with the dependence in its own language.
cat > sums.c <<'END'
void log_value(float);
void f(int n, float *a, float **b, const int *where) {
#pragma acc kernels
  {
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    for (int i = 0; i < n; i++) a[i] = b[i][where[i]];
    for (int i = 0; i < n; i++) log_value(a[i]);
#pragma acc loop seq
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
    for (int t = 0; t < n; t++)
      for (int i = 1; i < n - 1; i += 2) a[i + t % 2] += a[i - 1 + t % 2];
  }
}
END
ferry -fopenacc --offload-arch=cpu -fsyntax-only sums.c > said 2>&1
prints 'runs on one thread, as an iteration may write a part of `a` that another uses' cat said
prints '`a` may overlap `b`' cat said
prints 'restrict' cat said
prints '`log_value` may have side effects' cat said
test "$(grep -c '^warning' said)" = 3
never warning ferry -fopenacc --offload-arch=cpu -fsyntax-only -Wno-serial-loop sums.c

cat > gather.f90 <<'END'
subroutine gather(n, a, b, place)
  type row
    real, pointer :: p(:)
  end type
  real, pointer :: a(:)
  type(row) :: b(n)
  integer :: place(n)
  !$acc kernels
  do i = 1, n
    a(i) = b(i)%p(place(i))
  end do
  !$acc end kernels
end
END
ferry -fopenacc --offload-arch=cpu -fsyntax-only gather.f90 > said 2>&1
prints '`a` may overlap `b%p`, through a pointer' cat said
prints '!$acc loop independent' cat said
never restrict cat said

# The compiler's own loops get none that the program could not act on.
cat > norm.f90 <<'END'
subroutine norm(n, a, r)
  real :: a(n)
  !$acc kernels
  r = maxval(abs(a))
  !$acc end kernels
end
END
never warning ferry -fopenacc --offload-arch=cpu -fsyntax-only norm.f90
