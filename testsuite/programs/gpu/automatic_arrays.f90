! The automatic arrays of a device routine may be short, or far longer than a GPU thread's stack.
module columns
contains
  subroutine reverse(a, levels)
    !$omp declare target
    integer, value :: levels
    real(8) :: a(levels), work(levels), weights(levels)
    integer :: k
    do k = 1, levels
      work(k) = a(k) + k
      weights(k) = 2
    end do
    do k = 1, levels
      a(k) = work(levels + 1 - k) * weights(k)
    end do
  end subroutine
end module
program automatic_arrays
  use columns
  integer, parameter :: sizes(4) = [1, 50, 100, 2500]
  integer :: round, levels, j
  real(8), allocatable :: a(:, :)
  do round = 1, size(sizes)
    levels = sizes(round) + command_argument_count()
    a = spread([(real(j, 8), j = 1, 70)], 1, levels)
    !$omp target teams distribute parallel do map(a)
    do j = 1, 70
      call reverse(a(:, j), levels)
    end do
    if (any(a(1, :) /= [(2 * (j + levels), j = 1, 70)])) error stop 1
    if (any(a(levels, :) /= [(2 * (j + 1), j = 1, 70)])) error stop 2
  end do
end program
