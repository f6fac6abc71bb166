! Reductions and rearrangements of arrays, folded and at run time.
program intrinsic_arrays
  use ieee_arithmetic
  implicit none
  integer, parameter :: m(2, 3) = reshape([3, 1, 4, 1, 5, 9], [2, 3])
  integer, parameter :: sums(3) = sum(m, 1), odd(*) = pack(m, mod(m, 2) == 1), square(2, 2) = matmul(m, transpose(m))
  integer, allocatable :: a(:, :)
  integer :: dim, shifted(-1:1)
  real :: reals(3)

  a = m
  if (any(sums /= [4, 5, 14]) .or. size(odd) /= 5 .or. any(square /= reshape([50, 52, 52, 83], [2, 2]))) error stop 1
  if (any(sum(a, 1) /= sums) .or. any(pack(a, mod(a, 2) == 1) /= odd) .or. any(matmul(a, transpose(a)) /= square)) error stop 2
  do dim = 1, 2
    if (size(sum(a, dim)) /= size(a, 3 - dim) .or. sum(maxval(a, dim, a < 9)) /= merge(12, 6, dim == 1)) error stop 3
  end do
  if (product(a, a > 3) /= 180 .or. count(a == 1) /= 2 .or. iany(a) /= 15 .or. parity(a == 1)) error stop 4
  if (any(maxloc(a) /= [2, 3]) .or. any(minloc(a, back=.true.) /= [2, 2]) .or. any(findloc(a, 7) /= 0)) error stop 5
  if (minloc(a(1, :), 1) /= 1 .or. any(findloc(a, 1, 1) /= [2, 2, 0]) .or. minval(a(:, 2:1)) /= huge(1)) error stop 6
  if (any(cshift(a(1, :), -1) /= [5, 3, 4]) .or. any(eoshift(a, [1, -1], 7, 2) /= reshape([4, 7, 5, 1, 7, 1], [2, 3]))) error stop 7
  if (any(reshape(a(:, :2), [2, 3], [0], [2, 1]) /= reshape([3, 1, 1, 0, 4, 0], [2, 3]))) error stop 8
  if (any(unpack([7, 8], a(2, :) == 1, 0) /= [7, 8, 0]) .or. any(shape(spread(a, 2, 4)) /= [2, 4, 3])) error stop 9
  if (dot_product(a(1, :), a(2, :)) /= 52 .or. any(matmul(a, [1, 1, 1]) /= [12, 11]) .or. any(matmul([1, 1], a) /= sums)) error stop 10
  if (lbound(shifted, 1) /= -1 .or. any(ubound(shifted(:)) /= 3) .or. is_contiguous(a(1, :))) error stop 11
  a = transpose(a)
  if (any(a(:, 2) /= [1, 1, 9])) error stop 12

  reals = [ieee_value(1.0, ieee_quiet_nan), 3e30, 4e30]
  if (maxval(reals) /= 4e30 .or. minloc(reals, 1) /= 2 .or. abs(norm2(reals(2:)) / 5e30 - 1) > 1e-6) error stop 13
  if (.not. ieee_is_nan(reals(1)) .or. ieee_class(-reals(2)) /= ieee_negative_normal) error stop 14
end program
