module physics
  implicit none
  private
  public :: cell, set_up, weighted, split, double, make, grow, spelled
  type cell
    real, allocatable :: v(:)
  end type
  type tables
    real, pointer :: floor(:)
  end type
  real, allocatable, public :: weights(:)
  type(tables) :: kept
contains
  subroutine set_up(given)
    real, intent(in) :: given(:)
    weights = given
    allocate (kept%floor(2), source=4.)
  end subroutine

  pure real function weighted(x, which)
    real, intent(in) :: x
    integer, intent(in) :: which
    weighted = x * weights(which) + kept%floor(2)
  end function

  pure subroutine split(whole, half)
    real, intent(in) :: whole
    real, intent(out) :: half
    half = whole / 2
  end subroutine

  pure subroutine double(c)
    type(cell), intent(inout) :: c
    c%v = 2 * c%v
  end subroutine

  pure subroutine make(list, length)
    real, allocatable, intent(out) :: list(:)
    integer, intent(in) :: length
    allocate (list(length))
  end subroutine

  pure subroutine grow(c)
    type(cell), intent(inout) :: c
    c%v = [c%v, 1.]
  end subroutine

  pure integer function spelled(x)
    real, intent(in) :: x
    character(20) :: text
    write (text, '(i0)') int(x * weights(1))
    spelled = len_trim(text)
  end function
end module

pure real function from_common(x)
  real, intent(in) :: x
  real :: bias
  common /settings/ bias
  from_common = x + bias
end function
