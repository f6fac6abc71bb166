! What one launch of a `kernels` region works out about an array is still true in the next.
module kernels_temporaries
  implicit none
  type :: grid
    integer :: scale = 3, cells(8) = 1
  contains
    procedure :: factor
  end type
contains
  integer function factor(self)
    class(grid), intent(in) :: self
    factor = self%scale
  end function
  subroutine shift(g, a)
    class(grid) :: g
    integer :: a(:), i
    integer, target :: b(8)
    integer, pointer :: p(:)
    !$acc kernels
    a(2:8) = g%cells(1:7) * g%factor()
    g%cells(3:4) = a(3:4) + 1
    !$acc end kernels
    nullify(p)
    !$acc kernels
    p => b(8:1:-1)
    !$acc loop independent
    do i = 1, 8
      p(i) = i
    end do
    !$acc end kernels
    a(1) = b(1)
  end subroutine
end module

use kernels_temporaries
type(grid) :: g
integer :: a(8)
a = 0
call shift(g, a)
if (any(a /= [8, 3, 3, 3, 3, 3, 3, 3]) .or. any(g%cells /= [1, 1, 4, 4, 1, 1, 1, 1])) error stop 1
end
