! C descriptors in both directions, and the functions of ISO_Fortran_binding.h.
! sources: ../parts/descriptors.c
module called_from_c
  use iso_c_binding
  implicit none
contains
  integer(c_int) function weigh(a, name) bind(c)
    integer(c_int), contiguous, intent(inout) :: a(:)
    character(*), intent(in) :: name
    weigh = sum(a) + 1000 * len(name) + 100 * index(name, 'c')
    a = -a
  end function

  subroutine grow(a) bind(c)
    real(c_double), allocatable, intent(out) :: a(..)
    select rank (a)
    rank (2)
      allocate (a(0:1, 3), source=2d0)
    end select
  end subroutine
end module

program c_descriptors
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function inspect(a, text) bind(c)
      import
      type(*), intent(in) :: a(..)
      character(*), intent(in) :: text
    end function
    integer(c_int) function provide(a, text, p, whole) bind(c)
      import
      integer(c_int), allocatable, intent(out) :: a(:)
      character(:), allocatable, intent(out) :: text
      integer(c_int), pointer, intent(out) :: p(:)
      integer(c_int), target :: whole(:, :)
    end function
    integer(c_int) function call_back() bind(c)
      import
    end function
  end interface
  integer(c_int), target :: grid(3, 4)
  integer(c_int), allocatable :: made(:)
  integer(c_int), pointer :: row(:)
  character(:), allocatable :: text
  integer :: i

  grid = reshape([(i, i = 1, 12)], shape(grid))
  if (inspect(grid(::2, 2:), 'four') /= 0) error stop 1
  i = provide(made, text, row, grid)
  if (i /= 0 .or. lbound(made, 1) /= -1 .or. any(made /= [10, 20, 30])) error stop 2
  if (text /= 'hello' .or. len(text) /= 5) error stop 3
  if (lbound(row, 1) /= 7 .or. any(row /= [2, 8])) error stop 4
  deallocate (made)
  if (call_back() /= 0) error stop 5
end program
