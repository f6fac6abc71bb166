! flags: -finit-real=snan -finit-integer=-7 -finit-logical=true -finit-character=35 -finit-derived
! Variables that the program leaves undefined start with the values of the options.
module kept
  real :: in_module(2)
end module

program presets
  use kept
  use ieee_arithmetic
  implicit none
  type mixed
    integer :: set = 1, unset(2)
    real, allocatable :: none(:)
    character(2) :: word
  end type
  type(mixed), save :: saved(2)
  complex(8) :: large(5000)

  if (any(in_module /= 0) .or. .not. ieee_is_nan(aimag(large(5000)))) error stop 1
  if (saved(2)%set /= 1 .or. any(saved(2)%unset /= -7) .or. saved(2)%word /= '##') error stop 2
  call locals(3)
  if (unassigned() /= -7) error stop 3
contains
  subroutine locals(n)
    integer, intent(in) :: n
    integer(8) :: automatic(n)
    integer :: given = 4
    logical :: flag
    character(n) :: text(2)
    type(mixed) :: record
    real :: x
    if (any(automatic /= -7) .or. given /= 4 .or. .not. flag .or. text(2) /= '###') error stop 4
    if (record%set /= 1 .or. record%unset(2) /= -7 .or. allocated(record%none)) error stop 5
    if (ieee_class(x) /= ieee_signaling_nan) error stop 6
  end subroutine

  integer function unassigned()
    if (command_argument_count() > 0) unassigned = 0
  end function
end program
