! Cray pointers on a device: a routine takes its arrays from a pool, and a kernel maps a pointee.
! flags: -fcray-pointer
module stages
  implicit none
contains
  subroutine smooth(n, column, stack)
    !$acc routine vector
    integer, intent(in) :: n
    real(8), intent(inout) :: column(n)
    integer(8), intent(in) :: stack
    real(8) :: doubled(n), sums(0:n)
    pointer (at_doubled, doubled), (at_sums, sums)
    integer :: i
    at_doubled = stack
    at_sums = at_doubled + 8 * n
    !$acc loop vector
    do i = 1, n
      doubled(i) = 2 * column(i)
    end do
    !$acc loop vector
    do i = 1, n
      sums(i) = doubled(i) + doubled(n + 1 - i)
    end do
    !$acc loop vector
    do i = 1, n
      column(i) = sums(i) + i
    end do
  end subroutine
end module

program cray_kernels
  use stages
  implicit none
  integer, parameter :: n = 40, blocks = 6
  real(8) :: a(n, blocks), scratch(2 * n + 1, blocks), row(n), view(n)
  pointer (at_row, row), (at_view, view)
  integer(8) :: stack
  integer :: i, j

  a = reshape([((i + 100 * j, i = 1, n), j = 1, blocks)], shape(a))
  !$acc parallel loop gang private(stack) copy(a) create(scratch)
  do j = 1, blocks
    stack = loc(scratch(1, j))
    call smooth(n, a(:, j), stack)
  end do
  if (any(a /= reshape([((2 * (n + 1) + 400 * j + i, i = 1, n), j = 1, blocks)], shape(a)))) error stop 1

  !$omp target teams distribute parallel do private(at_row) map(tofrom: a)
  do j = 1, blocks
    at_row = loc(a(1, j))
    row = j
  end do
  if (any(a /= spread([(j, j = 1, blocks)], 1, n))) error stop 2

  ! The host has set this pointer, so its pointee is mapped as any array is.
  at_view = loc(a(1, 2))
  !$acc parallel loop
  do i = 1, n
    view(i) = view(i) + i
  end do
  !$acc data copy(view(1:n))
  !$acc kernels
  view = -view
  !$acc end kernels
  !$acc end data
  !$omp target map(tofrom: view)
  view(1) = 0
  !$omp end target
  if (a(1, 2) /= 0 .or. a(n, 2) /= -2 - n .or. a(1, 3) /= 3) error stop 3
end program
