! `gfortran -fsyntax-only sample.f90` wrote sample-15.mod with release 12.2, and sample-16.mod with 15.3.
module sample
  real, parameter :: half = -0.5
  integer :: calls, shared
  common /block/ shared
  type shape
    integer :: sides = 3
  contains
    procedure :: same
    generic :: operator(.eq.) => same
  end type
  interface
    subroutine send(buffer)
      !GCC$ ATTRIBUTES NO_ARG_CHECK :: buffer
      type(*) :: buffer(*)
    end subroutine
  end interface
contains
  logical function same(a, b)
    class(shape), intent(in) :: a, b
    same = a%sides == b%sides
  end function
end module
