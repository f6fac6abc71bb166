! A loop passes its variable by reference to a routine of another file.
! sources: parts/squares.f90
program passed_counter
  implicit none
  integer, external :: square
  !$acc routine(square) seq
  integer :: i, j, t(4), u(3, 4)
  !$acc parallel loop
  do i = 1, 4
    t(i) = square(i)
  end do
  !$acc parallel loop collapse(2)
  do i = 1, 4
    do j = 1, 3
      u(j, i) = square(i) + square(j)
    end do
  end do
  if (any(t /= [1, 4, 9, 16]) .or. u(2, 3) /= 13) error stop
end
