! Written by testsuite/nests. Each nest must leave the digest that the generator has worked out.
module nests
  implicit none
  integer, parameter :: CONSTANTS
  type holder
COMPONENTS
  end type
  type(holder) :: box
VARIABLES
  integer :: order(0:40), failures = 0
  integer(8) :: digest
  real(8) :: bias = first_bias
  !$acc declare copyin(bias)
contains
  pure real(8) function blend(x, y)
    !$acc routine seq
    real(8), intent(in) :: x, y
    blend = 2 * x - y + bias
  end function

  pure real(8) function pair(a, at)
    !$acc routine seq
    real(8), intent(in) :: a(0:)
    integer, intent(in) :: at
    pair = a(at) + a(at + 1)
  end function

  pure subroutine put(place, value)
    !$acc routine seq
    real(8), intent(out) :: place
    real(8), intent(in) :: value
    place = value
  end subroutine

  function initial(number)
    integer :: number, initial(side * side), at
    initial = [(mod(at * 7 + number * 3 + at / 13, 11), at = 0, side * side - 1)]
  end function

  subroutine absorb(value)
    real(8) :: value
    digest = modulo(digest * 31 + int(2 * value, 8), int(modulus, 8))
  end subroutine

  subroutine absorb_all(values)
    real(8) :: values(side * side)
    integer :: at
    do at = 1, side * side
      call absorb(values(at))
    end do
  end subroutine

  subroutine start(maps)
    logical :: maps
    integer :: at
    digest = 0
    order = [(mod(at * 17, 41), at = 0, 40)]
FILLS
  end subroutine

  subroutine finish(seed, expected, maps)
    integer(8) :: seed, expected
    logical :: maps
ABSORPTIONS
    if (digest == expected) return
    print '(a, i0, a)', 'nest ', seed, ' is wrong'
    failures = failures + 1
  end subroutine
