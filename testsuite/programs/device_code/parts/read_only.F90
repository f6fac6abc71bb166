#ifdef COMPONENTS
subroutine f(s)
  type fields
    sequence
    real(8), allocatable :: x(:), y(:), z(:)
  end type
  type(fields) :: s
  !$omp target teams distribute parallel do
  do i = 1, 100
    s%x(i) = s%y(i) + 1
    s%z(i) = s%y(i) * 2
  end do
end subroutine
#else
subroutine f(x, y, z)
  real(8) :: x(:), y(:), z(:)
#ifdef POINTERS
  pointer x, y, z
#endif
  !$acc parallel loop
  do i = 1, 100
    x(i) = y(i + 1) + 1
    z(i) = y(i + 1) * 2
  end do
end subroutine
#endif
