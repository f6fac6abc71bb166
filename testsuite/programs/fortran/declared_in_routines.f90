! `declare` and `data` in the routines that a kernel calls, and in the modules that those use.
! sources: parts/declared_constants.f90 parts/declared_physics.f90
! env: FERRY_SANITIZE_IGNORE=stale
program declared
  use declared_physics, only: stretch
  implicit none
  real :: x(8), gain, a(8, 4)
  common /state/ x, gain
  !$acc declare create(/state/)
  !$acc routine(amplify) seq
  external amplify
  integer :: i

  x = 1; gain = 2
  !$acc update device(/state/)
  gain = -1
  !$acc parallel loop
  do i = 1, 8
    call amplify(i)
    x(i) = x(i) + gain
    call stretch(x(i))
  end do
  !$acc update self(x)
  if (any(x /= 12)) error stop 1

  a = 1
  !$acc parallel loop gang copy(a)
  do i = 1, 4
    call weigh(a(:, i))
    call shift(a(:, i))
  end do
  if (any(a(:, 4) /= [(2 * i + 1, i = 1, 8)])) error stop 2

  !$acc serial copy(a) if(.false.)
  call shift(a(:, 1))
  !$acc end serial
  if (a(1, 1) /= 4) error stop 3
contains
  subroutine weigh(column)
    !$acc routine seq
    real, intent(inout) :: column(8)
    real :: work(8)
    real, allocatable :: more(:)
    real, save :: weights(8) = [1, 2, 3, 4, 5, 6, 7, 8]
    !$acc declare present(column) create(work, more) copyin(weights)
    allocate(more(8), source=2.)
    work = more * weights
    column = column * work
  end subroutine

  subroutine shift(column)
    !$acc routine vector
    real, intent(inout) :: column(8)
    integer :: k
    !$acc data present(column)
    !$acc loop vector
    do k = 1, 8
      column(k) = column(k) + 1
    end do
    !$acc end data
  end subroutine
end program
