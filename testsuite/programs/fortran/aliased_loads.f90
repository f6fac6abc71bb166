! A load may be taken for read-only, or moved past a store, only if no other name leads to its bytes.
module aliased
  implicit none
  integer, parameter :: n = 96
  real(8), target :: table(n) = 0
  real(8) :: change(n)
  type holder
    real(8), pointer :: data(:)
  end type
contains
  subroutine targets(x, y)
    real(8), target :: x(:), y(:)
    real(8) :: before
    integer :: i
    !$omp target teams distribute parallel do private(before)
    do i = 1, n
      before = x(i)
      y(i) = before + 1
      change(i) = x(i) - before
    end do
  end subroutine

  subroutine component(h)
    type(holder) :: h
    real(8) :: before
    integer :: i
    !$omp target teams distribute parallel do private(before) map(h%data, table)
    do i = 1, n
      before = table(i)
      h%data(i) = before + 2
      change(i) = table(i) - before
    end do
  end subroutine

  subroutine associated_name(x)
    real(8) :: x(n), before
    integer :: i
    associate (y => x(1:n))
      !$omp target teams distribute parallel do private(before)
      do i = 1, n
        before = x(i)
        y(i) = before + 3
        change(i) = x(i) - before
      end do
    end associate
  end subroutine

  subroutine equivalenced
    real(8) :: x(n), y(n), before
    integer :: i
    equivalence (x, y)
    x = 0
    !$omp target teams distribute parallel do private(before)
    do i = 1, n
      before = x(i)
      y(i) = before + 4
      change(i) = x(i) - before
    end do
  end subroutine
end module

use aliased
call targets(table, table)
if (any(change /= 1)) error stop 1
call component(holder(table))
if (any(change /= 2)) error stop 2
call associated_name(table)
if (any(change /= 3)) error stop 3
call equivalenced
if (any(change /= 4)) error stop 4
end
