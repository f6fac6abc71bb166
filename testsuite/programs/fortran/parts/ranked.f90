module ranked
  implicit none
  character(*, 4), parameter :: arrow = char(8594, 4)
  integer :: view(2)
  pointer (at_view, view)
contains
  integer function total(x)
    !$acc routine seq
    integer, intent(in) :: x(..)
    select rank (x)
    rank (0)
      total = x
    rank (1)
      total = sum(x)
    rank default
      total = rank(x)
    end select
  end function

  subroutine negate(x)
    integer, intent(inout) :: x(..)
    !$acc data copy(x)
    select rank (x)
    rank (2)
      !$acc kernels present(x)
      x = -x
      !$acc end kernels
    end select
    !$acc end data
  end subroutine
end module
