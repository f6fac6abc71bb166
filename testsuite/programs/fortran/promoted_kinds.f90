! Options that change the kinds of reals, and one that lets a literal wrap.
! flags: -freal-4-real-8 -freal-8-real-16 -fno-range-check
program promoted_kinds
  real(4) :: single
  double precision :: double
  integer(1) :: wrapped = 255_1
  if (kind(single) /= 8 .or. kind(1.0) /= 8 .or. kind((1.0, 2.0)) /= 8) error stop 1
  if (kind(double) /= 16 .or. kind(1.0_8) /= 16 .or. wrapped /= -1) error stop 2
end program
