! Triad and dot over allocatable arrays.
! env: BENCH_LARGE=1
program streams
  implicit none
  real(8), allocatable, save :: a(:), b(:), c(:)
  real(8), save :: total
  integer :: n, at

  n = problem_size(2**22, 2**27)
  allocate(a(n), b(n), c(n))
  do at = 1, n
    b(at) = mod(at, 4)
  end do
  c = 2
  !$omp target enter data map(alloc: a) map(to: b, c)
  call measure('triad', triad)
  call measure('dot', dot)
  !$omp target update from(a)
  if (any(a /= b + 1)) error stop 'wrong triad'
  if (total /= 3d0 * n) error stop 'wrong dot'
contains
  include 'bench.inc'

  subroutine triad()
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i) = b(i) + 0.5d0 * c(i)
    end do
  end subroutine

  subroutine dot()
    real(8) :: partial
    integer :: i
    partial = 0
    !$omp target teams distribute parallel do reduction(+: partial)
    do i = 1, size(b)
      partial = partial + b(i) * c(i)
    end do
    total = partial
  end subroutine
end program
