! flags: -stdpar -gpu=mem:separate
! Variables with no locality, and limits that the iterations change.
program locality
  implicit none
  integer, parameter :: n = 600
  type pair
    integer :: low, high
  end type
  integer, allocatable :: w(:)
  integer :: r(n), slot(n), t(3), window(n + 1), m(8, 8), i, j, k, once
  type(pair) :: p
  integer, target :: aimed
  integer, pointer :: alias

  allocate (w(5))
  slot = [(1 + mod(i, 3), i = 1, n)]
  do concurrent (i = 1:n)
    w(:) = i
    r(i) = sum(w)
  end do
  call check(5, 1)
  do concurrent (i = 1:n)
    t(slot(i)) = 2 * i
    r(i) = t(slot(i))
  end do
  call check(2, 2)
  do concurrent (i = 1:n)
    window(i) = i
    window(i + 1) = 2 * i
    r(i) = window(i) + window(i + 1)
  end do
  call check(3, 3)
  do concurrent (i = 1:n)
    p = pair(i, 3 * i)
    r(i) = p%low + p%high
  end do
  call check(4, 4)
  do concurrent (i = 1:n)
    call use_scratch(t, i, r(i))
  end do
  call check(3, 5)
  do concurrent (i = 1:n)
    k = 6 * i
    r(i) = hosts_scalar()
  end do
  call check(6, 6)
  do concurrent (i = 1:n)
    associate (other => w(2:3))
      other = i
    end associate
    r(i) = w(2) + w(3)
  end do
  call check(2, 7)

  do concurrent (i = 1:n)
    if (slot(i) > 0) k = 7 * i
    if (slot(i) < 4) r(i) = k
  end do
  call check(7, 12)
  call set_in_some(k)
  call check(8, 13)

  alias => aimed
  do concurrent (i = 1:n)
    aimed = 9 * i
    r(i) = alias
  end do
  call check(9, 14)

  ! A scalar operand is evaluated before any element is stored.
  m = 1
  do concurrent (j = 1:8)
    m(:, j) = m(:, j) + m(3, j)
  end do
  if (any(m /= 2)) error stop 15

  ! What one iteration alone defines keeps its value.
  do concurrent (i = 1:n)
    if (i == 77) once = i
    if (i == 78) t(1) = i
  end do
  if (once /= 77 .or. t(1) /= 78) error stop 8

  r = [(i, i = 1, n)]
  do concurrent (i = 1:r(n))
    r(n + 1 - i) = 0
  end do
  call check(0, 9)
  m = 8
  do concurrent (j = 1:m(1, 1), i = 1:m(2, 1))
    m(i, j) = 0
  end do
  if (any(m /= 0)) error stop 10
  m = 8
  call clear(m)
  if (any(m /= 0)) error stop 11
contains
  subroutine check(factor, number)
    integer, intent(in) :: factor, number
    integer :: at
    if (any(r /= [(factor * at, at = 1, n)])) error stop number
  end subroutine

  subroutine set_in_some(last)
    integer :: last, at
    do concurrent (at = 1:n)
      if (slot(at) > 0) then
        last = 4 * at
        r(at) = last + last
      end if
    end do
  end subroutine

  pure subroutine use_scratch(scratch, x, total)
    integer, intent(inout) :: scratch(3)
    integer, intent(in) :: x
    integer, intent(out) :: total
    scratch = x
    total = sum(scratch)
  end subroutine

  pure integer function hosts_scalar()
    hosts_scalar = k
  end function

  pure subroutine clear(a)
    integer, intent(inout) :: a(8, 8)
    integer :: i, j
    do concurrent (j = 1:a(1, 1), i = 1:a(2, 1))
      a(i, j) = 0
    end do
  end subroutine
end program
