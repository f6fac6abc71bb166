! A pointer component whose absent target begins where mapped data ends is not attached to that data.
! devices: cpu
program pointer_after_mapped_data
  implicit none
  type view
    integer, pointer :: values(:)
  end type
  type(view) :: second
  integer, target :: both(64, 2)
  integer :: i

  both = 0
  second%values => both(:, 2)
  !$omp target enter data map(to: both(:, 1))
  call fill(second)
  !$omp target exit data map(delete: both(:, 1))
  if (any(both(:, 2) /= [(i, i = 1, 64)])) error stop 1
contains
  subroutine fill(own)
    type(view) :: own
    !$omp target teams distribute parallel do
    do i = 1, 64
      own%values(i) = i
    end do
  end subroutine
end program
