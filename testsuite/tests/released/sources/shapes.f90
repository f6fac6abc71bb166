! The stored module file and its object.
module shapes
  implicit none
  integer, parameter :: corners = 4

  type :: polygon
    integer, allocatable :: sides(:)
  contains
    procedure :: perimeter
  end type

  interface doubled
    module procedure doubled_integer
  end interface

contains

  integer function perimeter(self)
    class(polygon), intent(in) :: self
    !$omp declare target
    perimeter = sum(self%sides)
  end function

  elemental integer function doubled_integer(n)
    integer, intent(in) :: n
    !$omp declare target
    doubled_integer = 2 * n
  end function

  subroutine grow(shape, by)
    type(polygon), intent(inout) :: shape
    integer, intent(in), optional :: by
    integer :: i, step
    step = 1
    if (present(by)) step = by
    !$omp target teams distribute parallel do map(shape)
    do i = 1, size(shape%sides)
      shape%sides(i) = shape%sides(i) + step
    end do
  end subroutine
end module
