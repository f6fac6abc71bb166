! Fortran's rules keep allocatables, dummies and components apart, so none of these loops is serial.
! flags: -Werror=serial-loop
module fields
  implicit none
  type field
    real(8), allocatable :: u(:, :), v(:, :)
  end type
  real(8), allocatable :: weight(:)
contains
  pure real(8) function mean(x, i, j)
    real(8), intent(in) :: x(0:, 0:)
    integer, intent(in) :: i, j
    mean = (x(i - 1, j) + x(i + 1, j)) / 2
  end function

  subroutine smooth(to, from, order)
    real(8) :: to(:, :), from(:, :)
    integer :: order(:), i, j
    real(8) :: row(size(to, 1))
    !$acc kernels
    do j = 1, size(to, 2)
      do i = 1, size(to, 1)
        row(i) = from(order(i), j) * weight(j)
      end do
      do i = 1, size(to, 1)
        to(i, j) = row(size(to, 1) + 1 - i)
      end do
    end do
    !$acc end kernels
  end subroutine
end module

program stencils
  use fields
  implicit none
  integer, parameter :: n = 40
  type(field) :: f
  real(8), allocatable :: w(:)
  real(8) :: sums(n), most, x(n, n), y(n, n)
  integer :: i, j
  allocate (f%u(0:n + 1, 0:n + 1), f%v(0:n + 1, 0:n + 1), w(8), source=0d0)
  weight = [(j, j = 1, n)]
  most = 0
  !$acc kernels copy(f, f%u, f%v)
  do i = 0, n + 1
    do j = 0, n + 1
      f%u(i, j) = i + 100 * j
    end do
  end do
  do j = 1, n
    do i = 1, n
      f%v(i, j) = mean(f%u, i, j)
      most = max(most, f%v(i, j))
    end do
  end do
  do j = 1, n
    w(:) = j
    sums(j) = sum(w)
  end do
  !$acc end kernels
  if (any(f%v(1:n, 1:n) /= f%u(1:n, 1:n)) .or. most /= 101 * n) error stop 1
  if (any(sums /= 8 * weight)) error stop 2
  x = f%u(1:n, 1:n)
  call smooth(y, x, [(n + 1 - i, i = 1, n)])
  if (any(y /= x * spread(weight, 1, n))) error stop 3
end program
