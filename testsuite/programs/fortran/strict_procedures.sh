# Arithmetic is strict in a procedure that calls the IEEE modules' subroutines, and in what that calls.
cat >modes.f90 <<END
subroutine rounds(x, y)
  use ieee_arithmetic
  real, external :: third
  call ieee_set_rounding_mode(ieee_up)
  x = third(1.0)
  call ieee_set_rounding_mode(ieee_down)
  y = third(1.0)
end
real function third(x)
  third = x / 3
end
subroutine scale(a, n)
  real :: a(n)
  a = a * 5
end
END
cat >main.f90 <<END
call rounds(x, y)
if (x <= y) error stop
end
END
ferry -O2 modes.f90 main.f90 -o modes
./modes
prints mulps ferry -O2 -S modes.f90 -o -
never mulps ferry -O2 -frounding-math -S modes.f90 -o -
