! Assumed rank and text of the kind 4 on a device, from another file's module.
! sources: parts/ranked.f90
program newer_kernels
  use ranked
  implicit none
  integer :: grid(3, 4), sums(4), i
  character(3, 4) :: names(4)

  grid = reshape([(i, i = 1, 12)], shape(grid))
  !$acc parallel loop copyin(grid) copyout(sums, names)
  do i = 1, 4
    sums(i) = total(grid(:, i)) + total(grid(1, i)) + total(grid)
    names(i) = arrow // char(48 + i, 4)
  end do
  if (any(sums /= [9, 21, 33, 45])) error stop 1
  if (any(len_trim(names) /= 2) .or. names(3) /= char(8594, 4) // 4_'3') error stop 2

  call negate(grid)
  if (grid(3, 4) /= -12) error stop 3
  at_view = loc(grid(1, 2))
  if (any(view /= [-4, -5])) error stop 4
end program
