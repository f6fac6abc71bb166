! flags: -fbackslash -fallow-invalid-boz -fno-realloc-lhs -fcoarray=single
! The options with which gfortran takes older code.
program old_habits
  implicit none
  integer, parameter :: masks(2) = [z'0f', z'f0'], all_ones = z'ffffffff' + 0
  integer, allocatable :: cells(:)
  integer :: source(0:2) = [1, 2, 3]
  character(:), allocatable :: text

  text = 'a\tb\\\x41\q'
  if (text /= 'a' // achar(9) // 'b' // achar(92) // 'A' // achar(92) // 'q') error stop 1
  if (sum(masks) /= z'ff' .or. all_ones /= -1 .or. '10'x * 2 /= 32) error stop 2
  allocate (cells(3))
  cells = source
  if (lbound(cells, 1) /= 1 .or. cells(3) /= 3) error stop 3
end program
