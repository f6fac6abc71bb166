! Inner loops with no directive may be left by a jump, and an array statement reads its scalars first.
program jumps_and_pivots
  real :: a(50, 50)
  integer :: i, j
  a = 1
  a(7, :) = 9
  !$acc kernels
  columns: do j = 1, 50
    do i = 1, 50
      if (a(i, j) > 5) cycle columns
      a(i, j) = 0
    end do
    a(1, j) = -3
  end do columns
  !$acc end kernels
  if (sum(a) /= 50 * 52) error stop 1

  !$acc parallel loop
  do 10 j = 1, 50
    do i = 1, 50
      if (a(i, j) > 5) goto 10
      a(i, j) = 2
    end do
10 continue
  if (sum(a) /= 50 * 64) error stop 2

  a = 1
  !$acc parallel loop
  do j = 1, 50
    a(:, j) = a(:, j) + a(3, j)
  end do
  if (any(a /= 2)) error stop 3
end program
