! Inquiries about objects, and the procedures that move, point at and fill them.
program intrinsic_objects
  use iso_c_binding
  implicit none
  integer(c_int), target :: cells(6) = [1, 2, 3, 4, 5, 6]
  integer(c_int), pointer :: grid(:, :), line(:) => null()
  real, allocatable :: from(:), to(:)
  type(c_ptr) :: address = c_null_ptr
  character(8) :: value
  integer(8) :: before, after
  integer :: length, status

  if (associated(line) .or. c_associated(address)) error stop 1
  line => cells(::2)
  if (.not. associated(line, cells(1:5:2)) .or. associated(line, cells(:3))) error stop 2
  address = c_loc(cells)
  call c_f_pointer(address, grid, [2, 3])
  if (grid(1, 3) /= 5 .or. c_sizeof(cells) /= 24 .or. storage_size(grid) /= 32) error stop 3

  call system_clock(before)
  allocate (from(0:99))
  call random_number(from)
  call move_alloc(from, to)
  if (allocated(from) .or. lbound(to, 1) /= 0 .or. any(to < 0 .or. to >= 1) .or. all(to == to(0))) error stop 4
  call system_clock(after)
  call get_environment_variable('NO_SUCH_VARIABLE', value, length, status)
  if (after < before .or. status /= 1 .or. command_argument_count() /= 0) error stop 5
  call execute_command_line('exit 3', exitstat=status)
  if (status /= 3) error stop 6
end program
