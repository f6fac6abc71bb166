! What gfortran 12 lacks: `reduce`, `out_of_range` and `f_c_string`; and a few corners of older features.
module finals
  type :: tracked
    integer :: n = 0
  contains
    final :: of_one, of_row
  end type
  integer :: ones = 0, rows = 0
contains
  subroutine of_one(it)
    type(tracked) :: it
    ones = ones + 1
  end subroutine
  subroutine of_row(it)
    type(tracked) :: it(:)
    rows = rows + size(it)
  end subroutine
end module

program late_intrinsics
  use iso_c_binding
  use finals
  implicit none
  type :: word
    sequence
    integer :: value = 7
  end type
  type(word) :: first, second
  equivalence (first, second)
  integer :: grid(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), fives(3) /2*5, 6/, unit
  real :: x = 127.6
  character(4) :: padded = 'ab'
  type(tracked) :: row(4), pair(2)
  logical, parameter :: folded(3) = [out_of_range(128, 0_1), out_of_range(-128.5, 0_1), out_of_range(1d300, x)]

  if (reduce(grid, append) /= 123456 .or. any(reduce(grid, append, dim=2) /= [135, 246])) error stop 1
  if (reduce(grid, append, mask=grid > 9, identity=-1) /= -1) error stop 2
  if (any(folded .neqv. [.true., .false., .true.])) error stop 3
  if (out_of_range(x, 0_1) .or. .not. out_of_range(x, 0_1, round=.true.)) error stop 4
  if (count(out_of_range(grid * 50, 0_1)) /= 4) error stop 5
  if (len(f_c_string(padded)) /= 3 .or. f_c_string(padded, asis=.true.) /= 'ab  ' // c_null_char) error stop 6
  if (second%value /= 7 .or. any(fives /= [5, 5, 6])) error stop 7
  if (sign(1.0, modulo(-2 * x, x)) < 0 .or. sign(1.0, modulo(4.0, -2.0)) > 0) error stop 8
  if (size(squares(3)) /= 4) error stop 10
  row(2:3) = pair
  if (rows /= 2 .or. ones /= 0) error stop 9
  open (newunit=unit, status='scratch')
  open (unit, status='unknown', blank='zero')
contains
  function squares(n) result(text)
    integer, intent(in) :: n
    character(n) :: text
    dimension text(len(text) + 1)
    text = ''
  end function

  pure integer function append(left, right)
    integer, intent(in) :: left, right
    append = 10 * left + right
  end function
end program
