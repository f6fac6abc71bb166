! Optimised code keeps to the modes and flags of the IEEE modules, and so do calls and returns.
program float_environment
  use ieee_arithmetic
  implicit none
  type(ieee_round_type) :: mode
  real :: x, up, down, nan
  logical :: raised(3), halts

  x = 3
  call ieee_set_rounding_mode(ieee_up)
  up = inverse(x)
  call ieee_set_rounding_mode(ieee_down)
  down = inverse(x)
  call ieee_set_rounding_mode(ieee_nearest)
  if (up <= down) error stop 1

  nan = ieee_value(x, ieee_quiet_nan)
  call ieee_set_flag(ieee_all, .false.)
  if (ieee_is_finite(nan) .or. ieee_is_normal(nan) .or. ieee_class(nan) /= ieee_quiet_nan) error stop 2
  x = huge(x)
  x = x * x
  call ieee_get_flag(ieee_usual, raised)
  if (any(raised .neqv. [.true., .false., .false.])) error stop 3

  if (rounded_up(3.0) /= up) error stop 4
  call ieee_get_rounding_mode(mode)
  call ieee_get_halting_mode(ieee_invalid, halts)
  call ieee_get_flag(ieee_usual, raised)
  if (mode /= ieee_nearest .or. halts) error stop 5
  if (any(raised .neqv. [.true., .true., .false.])) error stop 6
contains
  real function inverse(y)
    real, intent(in) :: y
    inverse = 1 / y
  end function

  real function rounded_up(y)
    use ieee_arithmetic
    real, intent(in) :: y
    logical :: overflowed
    call ieee_get_flag(ieee_overflow, overflowed)
    if (overflowed) error stop 7
    call ieee_set_halting_mode(ieee_invalid, .true.)
    call ieee_set_rounding_mode(ieee_up)
    rounded_up = inverse(y - 3)
    rounded_up = inverse(y)
  end function
end program
