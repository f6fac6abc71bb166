! Reductions that stand at one place in the source stay apart: those that `kernels` finds, even of
! variables that were declared with one name, and the members of a common block.
module first
  real(8) :: total
end module

module second
  real(8) :: total
end module

program several_reductions
  use first
  use second, only: other => total
  implicit none
  integer, parameter :: n = 2000
  integer :: i, j, top, hits, bins(3)
  real(8) :: weight
  common /tally/ weight, hits, bins

  total = 0; other = 1; top = 0
  !$acc kernels
  do j = 1, 4
    do i = 1, n
      total = total + i
      other = other + 2
      top = max(top, mod(i * j, 97))
    end do
  end do
  !$acc end kernels
  if (total /= 2 * n * (n + 1) .or. other /= 8 * n + 1 .or. top /= 96) error stop 1

  weight = 0; hits = 0; bins = 0
  !$omp parallel do reduction(+: /tally/)
  do i = 1, n
    weight = weight + 0.5d0; hits = hits + i; bins(2) = bins(2) + 1
  end do
  call check(1)
  !$omp target teams distribute parallel do reduction(+: /tally/)
  do i = 1, n
    weight = weight + 0.5d0; hits = hits + i; bins(2) = bins(2) + 1
  end do
  call check(2)
  !$acc parallel loop reduction(+: /tally/)
  do i = 1, n
    weight = weight + 0.5d0; hits = hits + i; bins(2) = bins(2) + 1
  end do
  call check(3)
contains
  subroutine check(loops)
    integer, intent(in) :: loops
    if (weight /= loops * n / 2 .or. hits /= loops * n * (n + 1) / 2) error stop 2
    if (any(bins /= [0, loops * n, 0])) error stop 3
  end subroutine
end program
