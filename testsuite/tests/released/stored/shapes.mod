! Ferry module file, version 1, default kinds 4 4 8, free form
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
end function
elemental integer function doubled_integer(n)
integer, intent(in) :: n
!$omp declare target
call names(doubled_integer)
end function
subroutine grow(shape, by)
type(polygon), intent(inout) :: shape
integer, intent(in), optional :: by
end subroutine
end module
! uses 0000000000000000
