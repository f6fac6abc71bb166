! Numeric, model and bit intrinsics give the same answers folded and at run time.
program intrinsic_numbers
  use iso_fortran_env
  implicit none
  integer, parameter :: dp = selected_real_kind(15, 300), long = selected_int_kind(18)
  real(real128), parameter :: pi = 4 * atan(1.0_real128)
  real(dp), parameter :: roots(3) = sqrt([1.0_dp, 4.0_dp, 6.25_dp])
  complex(dp), parameter :: turn = exp(cmplx(0, pi, dp))
  integer, parameter :: folded(6) = [modulo(-7, 3), nint(-2.5), ishftc(3, -1, 4), leadz(1), ibits(180, 2, 3), exponent(8.0)]
  integer, parameter :: inverses(4) = [(-1)**(-3), (-1)**(-2), 1**(-1), 2**(-1)]
  integer, volatile :: seven = 7, one = 1
  real, volatile :: x = -2.5
  integer :: bits

  if (dp /= 8 .or. long /= 8 .or. selected_real_kind(99) /= -1 .or. any(roots /= [1.0_dp, 2.0_dp, 2.5_dp])) error stop 1
  if (abs(pi - 3.14159265358979323846264338327950288_real128) > epsilon(pi) * 4 .or. abs(turn + 1) > 1d-15) error stop 2
  if (any(folded /= [2, -3, 9, 31, 5, 4])) error stop 3
  if (any(folded /= [modulo(-seven, 3), nint(x), ishftc(3, -one, 4), leadz(one), ibits(180, 2 * one, 3), exponent(8.0 * one)])) error stop 4
  if (mod(-seven, 3) /= -1 .or. modulo(x, 2.0) /= 1.5 .or. sign(seven, -one) /= -7 .or. dim(seven, 9) /= 0) error stop 5
  if (floor(x) /= -3 .or. ceiling(x) /= -2 .or. aint(x) /= -2 .or. int(x, int8) /= -2) error stop 6
  if (max(one, seven, 3) /= 7 .or. amin1(x, 0.0) /= x .or. max('ab', 'b') /= 'b ') error stop 7
  if (abs(cmplx(3 * one, 4)) /= 5 .or. aimag(conjg(cmplx(x, x))) /= 2.5) error stop 8
  if (fraction(x) /= -0.625 .or. scale(x, 2) /= -10 .or. spacing(1.0 * one) /= epsilon(x)) error stop 9
  if (nearest(1.0 * one, 1.0) /= nearest(1.0, 1.0) .or. set_exponent(x, 0) /= -0.625) error stop 10
  if (huge(one) /= 2147483647 .or. digits(1d0) /= 53 .or. minexponent(x) /= -125 .or. range(1_long) /= 18) error stop 11
  if (ishft(-one, -28) /= 15 .or. shiftl(one, 32 * one) /= 0 .or. shifta(-8 * one, 2) /= -2) error stop 12
  if (maskl(one) /= ibset(0, 31) .or. popcnt(seven) /= 3 .or. .not. bgt(-one, one)) error stop 13
  if (abs(erfc_scaled(20d0 * one) - 0.028174348741051319d0) > 1d-15 .or. abs(gamma(5.0 * one) - 24) > 1e-4) error stop 14
  bits = 0
  call mvbits(seven, 1, 2, bits, 4)
  if (bits /= 48 .or. transfer(1.0 * one, one) /= transfer(1.0, 1)) error stop 15
  if (any(inverses /= [-1, 1, 1, 0]) .or. (-one)**(-3) /= -1 .or. seven**(-2) /= 0) error stop 16
end program
