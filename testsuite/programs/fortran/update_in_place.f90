! One array is passed as both the input and the output of an update, as time steppers do.
program update_in_place
  implicit none
  real(8) :: state(0:40, 3), change(40, 3)
  state = 1
  change = 2
  !$acc data copy(state) copyin(change)
  call step(state, state, change, 40)
  call step_shaped(state, state)
  !$acc end data
  if (any(state(1:, :) /= 6) .or. any(state(0, :) /= 2)) error stop 1
contains
  subroutine step(old, new, change, n)
    integer, intent(in) :: n
    real(8) :: old(0:n, 3), new(0:n, 3), change(n, 3)
    integer :: i, j
    !$acc parallel loop collapse(2)
    do j = 1, 3
      do i = 1, n
        new(i, j) = old(i, j) + change(i, j)
      end do
    end do
  end subroutine

  subroutine step_shaped(old, new)
    real(8) :: old(:, :), new(:, :)
    integer :: i, j
    !$acc parallel loop collapse(2)
    do j = 1, size(old, 2)
      do i = 1, size(old, 1)
        new(i, j) = 2 * old(i, j)
      end do
    end do
  end subroutine
end program
