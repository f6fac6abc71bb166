! `kernels` gives the serial result where Fortran lets one piece of storage have two names.
program second_names
  integer, parameter :: n = 2000
  integer :: a(n), b(n), total, i
  integer, target :: t(n + 1)
  integer, pointer :: next(:)
  type holder
    integer, allocatable :: cells(:)
  end type
  type(holder) :: box
  a = [(i, i = 1, n)]
  total = 0
  associate (so_far => total)
    !$acc kernels
    do i = 1, n
      total = total + a(i)
      b(i) = so_far
    end do
    !$acc end kernels
  end associate
  if (b(n) /= n * (n + 1) / 2 .or. total /= b(n)) error stop 1

  t = 0
  next => t(2:)
  !$acc data copy(t)
  !$acc kernels
  do i = 1, n
    next(i) = t(i) + 1
  end do
  !$acc end kernels
  !$acc end data
  if (t(n + 1) /= n) error stop 2

  !$acc data copy(t)
  call shift(t(2:), t(:n))
  !$acc end data
  if (t(n + 1) /= 2 * n) error stop 3

  a = 0
  !$acc data copy(a)
  associate (later => a(2:))
    !$acc kernels
    do i = 1, n - 1
      later(i) = a(i) + 3
    end do
    !$acc end kernels
  end associate
  !$acc end data
  if (a(n) /= 3 * (n - 1)) error stop 4

  allocate (box%cells(n), source=0)
  !$acc data copy(box%cells)
  associate (later => box%cells(2:))
    !$acc kernels
    do i = 1, n - 1
      later(i) = box%cells(i) + 5
    end do
    !$acc end kernels
  end associate
  !$acc end data
  if (box%cells(n) /= 5 * (n - 1)) error stop 5
contains
  subroutine shift(to, from)
    integer, target :: to(:), from(:)
    integer :: k
    !$acc kernels
    do k = 1, size(to)
      to(k) = from(k) + 2
    end do
    !$acc end kernels
  end subroutine
end program
