! A sweep down and up each column, as in a model of the atmosphere. The arrays share their bounds, which
! keep their values on entry.
program tiles
  implicit none
  integer, parameter :: columns = 700, levels = 21
  real(8) :: heat(-1:columns, levels), flux(-1:columns, 0:levels), expected(-1:columns, 0:levels)
  integer :: i, k, last

  heat = reshape([(real(mod(i, 11), 8), i = 1, size(heat))], shape(heat))
  expected = 0
  do k = 1, levels
    expected(:, k) = expected(:, k - 1) + heat(:, k)
  end do
  do k = 0, levels
    expected(:, k) = expected(:, levels) - expected(:, k)
  end do
  last = columns
  call sweep(-1, last, levels, heat, flux)
  if (any(flux /= expected)) error stop 'wrong flux'
contains
  subroutine sweep(first, last, levels, heat, flux)
    integer :: first, last, levels, i, k
    real(8), intent(in) :: heat(first:last, levels)
    real(8), intent(out) :: flux(first:last, 0:levels)
    real(8) :: total
    !$acc parallel loop gang vector private(total)
    do i = first, last
      total = 0
      flux(i, 0) = 0
      do k = 1, levels
        total = total + heat(i, k)
        flux(i, k) = total
      end do
      do k = levels, 0, -1
        flux(i, k) = total - flux(i, k)
      end do
    end do
    last = 3
    block
      real(8) :: fewer(first:last, levels)
      if (size(fewer, 1) /= 5 .or. size(heat, 1) /= columns + 2) error stop 'wrong bounds'
    end block
  end subroutine
end program
