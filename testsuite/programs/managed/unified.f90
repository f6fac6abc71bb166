! With unified memory, the stack and module variables have one copy too.
! flags: -gpu=mem:unified
! env: STANDIN_UNIFIED=1
module state
  real :: scale = 1
  real, allocatable :: resident(:)
  !$acc declare create(scale, resident)
contains
  real function scaled(i)
    !$acc routine seq
    integer, value :: i
    scaled = scale * resident(i)
  end function
end module

program unified
  use state
  real :: a(3)
  resident = [1, 2, 3]
  scale = 2
  !$acc parallel loop create(a)
  do i = 1, 3
    a(i) = scaled(i)
  end do
  if (any(a /= [2, 4, 6])) stop 1
end program
