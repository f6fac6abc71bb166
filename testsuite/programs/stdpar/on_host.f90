! flags: -stdpar -gpu=mem:separate
! sources: parts/physics.f90
! env: FERRY_SANITIZE_IGNORE=stale
! warning: `physics::grow` may allocate a part of an argument
! prints: 200.
! A loop that no device can run acts on mapped data just as a kernel would.
program on_host
  use iso_c_binding
  use physics
  implicit none
  integer, parameter :: n = 50
  real :: a(n), b(n), scale
  integer :: lengths(n), i
  logical :: alive(0:n)
  type(cell) :: cells(n)
  real, target :: spots(n)
  type(c_ptr) :: addresses(n)
  procedure(halved), pointer :: f

  call set_up([1.])
  a = 0
  b = 0
  !$omp target enter data map(to: a, b, scale, lengths, weights)
  !$omp target map(tofrom: scale)
  a = [(4 * i, i = 1, n)]
  scale = 3
  weights(1) = 10
  !$omp end target
  a = -1

  do concurrent (i = 1:n) ! warning: runs on the host, as it holds input or output
    if (i == n) print *, a(i)
    b(i) = scale * a(i)
  end do
  ! What the loop only read has the host's value still.
  if (any(a /= -1)) error stop 1

  f => halved
  do concurrent (i = 1:n) ! warning: as it calls a procedure pointer
    b(i) = f(b(i))
  end do

  ! Only the link finds that this one writes text, and it reads a module's array.
  do concurrent (i = 1:n)
    lengths(i) = spelled(a(i))
  end do
  b = 0
  lengths = 0
  !$omp target exit data map(from: b, lengths) map(delete: a, scale, weights)
  if (any(b /= [(6 * i, i = 1, n)])) error stop 2
  if (any(lengths([1, 3, 25]) /= [2, 3, 4])) error stop 3

  do concurrent (i = 1:n) ! warning: as it allocates or deallocates a part of `cells`
    allocate (cells(i)%v(i), source=2.)
  end do
  do concurrent (i = 1:n)
    call grow(cells(i))
  end do
  if (any([(sum(cells(i)%v), i = 1, n)] /= [(2 * i + 1, i = 1, n)])) error stop 4

  do concurrent (i = 1:n) ! warning: as it sets a pointer in `addresses`
    addresses(i) = c_loc(spots(i))
  end do
  if (.not. c_associated(addresses(3), c_loc(spots(3)))) error stop 8

  alive = .true.
  do concurrent (i = 1:n, alive(i - 1)) ! warning: may change what its mask reads
    alive(i) = .false.
  end do
  if (count(alive) /= 1) error stop 5

  call fill(a, n)
  if (any(a /= [(i, i = 1, n)])) error stop 6
  !$omp target data map(from: b)
  call fill(b, n)
  !$omp end target data
  if (any(b /= a)) error stop 7
contains
  pure real function halved(x)
    real, intent(in) :: x
    halved = x / 2
  end function

  subroutine fill(x, length)
    real :: x(*)
    integer :: length, k
    do concurrent (k = 1:length) ! warning: runs on the host unless `x` is present
      x(k) = k
    end do
  end subroutine
end program
