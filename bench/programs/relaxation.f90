! A seven-point stencil over assumed-shape arrays, alone and with the largest change as a reduction.
! env: BENCH_LARGE=1
program relaxation
  implicit none
  real(8), allocatable, save :: old(:, :, :), new(:, :, :)
  real(8), save :: change
  integer :: n, plane

  n = problem_size(100, 480)
  allocate(old(n, n, n), new(n, n, n))
  do plane = 1, n
    old(:, :, plane) = 3 * plane**2
  end do
  new = old + 1
  !$omp target enter data map(to: old, new)
  call measure('stencil3d', sweep)
  call measure('largest_change', compare)
  !$omp target update from(new)
  if (any(new /= old + 1) .or. change /= 1) error stop 'wrong result'
contains
  include 'bench.inc'

  subroutine sweep()
    call smooth(new, old)
  end subroutine

  subroutine compare()
    change = largest_change(new, old)
  end subroutine

  subroutine smooth(next, u)
    real(8), intent(inout) :: next(:, :, :)
    real(8), intent(in) :: u(:, :, :)
    integer :: i, j, k
    !$omp target teams distribute parallel do collapse(3)
    do k = 2, size(u, 3) - 1
      do j = 2, size(u, 2) - 1
        do i = 2, size(u, 1) - 1
          next(i, j, k) = (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                           + u(i, j, k - 1) + u(i, j, k + 1)) / 6
        end do
      end do
    end do
  end subroutine

  real(8) function largest_change(next, u) result(largest)
    real(8), intent(in) :: next(:, :, :), u(:, :, :)
    integer :: i, j, k
    largest = 0
    !$omp target teams distribute parallel do collapse(3) reduction(max: largest)
    do k = 1, size(u, 3)
      do j = 1, size(u, 2)
        do i = 1, size(u, 1)
          largest = max(largest, abs(next(i, j, k) - u(i, j, k)))
        end do
      end do
    end do
  end function
end program
