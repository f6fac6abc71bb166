! Arguments that are absent or have no data, and procedures that are passed or pointed at.
module kinds_of_holder
  implicit none
  interface holder
    module procedure of_allocatable, of_pointer
  end interface
contains
  integer function of_allocatable(x)
    integer, allocatable :: x(:)
    of_allocatable = 1
  end function
  integer function of_pointer(x)
    integer, pointer :: x(:)
    of_pointer = 2
  end function

  ! The sum of i * j * ... over `depth` indices from 1 to 2.
  recursive integer function nested_sum(depth, factor) result(total)
    integer, intent(in) :: depth, factor
    total = factor
    if (depth > 0) total = over_two(term)
  contains
    recursive integer function term(i)
      integer, intent(in) :: i
      term = nested_sum(depth - 1, factor * i)
    end function
  end function
  recursive integer function over_two(f)
    interface
      integer function f(i)
        integer, intent(in) :: i
      end function
    end interface
    over_two = f(1)
    over_two = over_two + f(2)
  end function
end module

program associations
  use kinds_of_holder
  implicit none
  type :: pair
    integer :: first, second
  end type
  type :: twin
    integer :: first, second
  end type
  class(*), allocatable :: one, other
  character(4), parameter :: names(2) = ['abcd', 'efgh'], middles(2) = names(:)(2:3)
  class(pair), allocatable :: unallocated
  integer, allocatable :: none, nones(:), narrow(:)
  integer(8), allocatable :: wide(:)
  integer, pointer :: nowhere(:) => null()
  procedure(real), pointer :: wave

  if (any(scaled([1, 2], none) /= [1, 2]) .or. any(scaled([1, 2], nones) /= [1, 2])) error stop 1
  none = 3
  if (any(scaled([1, 2], none) /= [3, 6]) .or. any(scaled([1, 2], nowhere) /= [1, 2])) error stop 2
  if (any(shifted([1, 2]) /= [2, 0]) .or. any(shifted([1, 2], 9) /= [2, 9])) error stop 3
  if (holder(nones) /= 1 .or. holder(nowhere) /= 2) error stop 4
  if (storage_size(unallocated) /= 64 .or. middles(2) /= 'fg') error stop 5
  allocate(wide(-1:1), source=4_8)
  narrow = wide
  if (lbound(narrow, 1) /= -1) error stop 6
  wave => cos
  if (wave(0.0) /= 1) error stop 7
  if (nested_sum(3, 1) /= 27) error stop 8
  one = pair(1, 2)
  other = twin(1, 2)
  if (same_type_as(one, other)) error stop 9
contains
  elemental integer function scaled(x, by)
    integer, intent(in) :: x
    integer, intent(in), optional :: by
    scaled = x
    if (present(by)) scaled = x * by
  end function
  function shifted(x, filler)
    integer, intent(in) :: x(2)
    integer, intent(in), optional :: filler
    integer :: shifted(2)
    shifted = eoshift(x, 1, filler)
  end function
end program
