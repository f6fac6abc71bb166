! gfortran compiles this, and shelf.f90, which passes some of it on.
module kinds
  implicit none
  integer, parameter :: dp = kind(1d0)
  type point
    integer(1) :: flag = 3
    real(dp) :: x(2) = [1.5_dp, -2.5_dp]
    character(3) :: tag = 'a''b'
  end type
  type, extends(point) :: mass
    real :: weight = 2
  end type
  integer :: visits = 0
  interface operator(+)
    module procedure joined
  end interface
contains
  pure function joined(a, b)
    type(point), intent(in) :: a, b
    type(point) :: joined
    joined = point(a%flag + b%flag, a%x + b%x, b%tag)
  end function
end module
