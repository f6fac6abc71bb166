! Extension, bindings, polymorphic variables, deep copies and finalisation.
module shapes
  implicit none
  private
  public :: shape, square, cube, bag, node, nil, tracked, child, holder, journal, bag_of, operator(.twice.)

  type, abstract :: shape
    integer :: id = 7
  contains
    procedure(measure), deferred :: size
    procedure, private :: is_less
    generic :: operator(<) => is_less
  end type
  abstract interface
    pure integer function measure(self)
      import :: shape
      class(shape), intent(in) :: self
    end function
  end interface
  type, extends(shape) :: square
    integer :: side = 1
  contains
    procedure :: size => area
  end type
  type, extends(square) :: cube
    character(:), allocatable :: name
  contains
    procedure :: size => volume
  end type

  type :: bag
    integer, allocatable :: items(:)
    type(bag), allocatable :: rest
  end type
  interface operator(.twice.)
    module procedure doubled
  end interface

  type :: node
    integer :: depth = 3
    procedure(measure), pointer, nopass :: rule => null()
    procedure(doubled), pointer, nopass :: step => doubled
  end type
  type(node), target :: nil

  type :: tracked
    character :: tag = '?'
  contains
    final :: end_one, end_row
  end type
  type, extends(tracked) :: child
  contains
    final :: end_child
  end type
  type :: holder
    type(tracked), allocatable :: pair(:)
  end type
  character(:), allocatable :: journal
contains
  pure logical function is_less(left, right)
    class(shape), intent(in) :: left, right
    is_less = left%size() < right%size()
  end function
  pure integer function area(self)
    class(square), intent(in) :: self
    area = self%side**2
  end function
  pure integer function volume(self)
    class(cube), intent(in) :: self
    volume = self%square%size() * self%side
  end function
  pure integer function doubled(number)
    integer, intent(in) :: number
    doubled = 2 * number
  end function
  type(bag) function bag_of(count)
    integer, intent(in) :: count
    allocate (bag_of%items(count), source=count)
  end function
  subroutine end_one(self)
    type(tracked), intent(inout) :: self
    journal = journal // self%tag
  end subroutine
  subroutine end_row(self)
    type(tracked), intent(inout) :: self(:)
    journal = journal // '[' // achar(48 + size(self)) // ']'
  end subroutine
  impure elemental subroutine end_child(self)
    type(child), intent(inout) :: self
    journal = journal // '+'
  end subroutine
end module

program objects
  use shapes
  implicit none
  class(shape), allocatable :: one, many(:)
  class(*), allocatable :: anything
  class(tracked), allocatable :: row(:)
  type(bag) :: first, second
  integer, target :: table(5) = [1, 2, 3, 4, 5]
  integer, pointer :: last => table(5)
  type(node), pointer :: start => nil

  one = square(side=3)
  allocate (many(4), source=cube(1, 2, 'box'))
  if (one%size() /= 9 .or. one%id /= 7 .or. .not. many(2) < one) error stop 1
  deallocate (one)
  allocate (one, source=many(1))
  select type (one)
  type is (square)
    error stop 2
  class is (square)
    one%side = 5
  class default
    error stop 3
  end select
  if (one%size() /= 125 .or. .not. same_type_as(one, many)) error stop 4
  if (total(many, 3) /= 24) error stop 5
  anything = 'text'
  select type (anything)
  type is (character(*))
    if (len(anything) /= 4) error stop 6
  class default
    error stop 7
  end select

  first = bag_of(3)
  second = first
  first%items = 0
  first = bag_of(size(first%items) + 1)
  if (any(second%items /= 3) .or. size(first%items) /= 4) error stop 8
  allocate (first%rest)
  first%rest%items = [8, 9]
  call move_alloc(first%rest%items, second%items)
  if (allocated(first%rest%items) .or. sum(second%items) /= 17) error stop 9

  if (last /= 5 .or. start%depth /= 3 .or. associated(start%rule)) error stop 10
  block
    type(node) :: fresh
    if (fresh%step(4) /= 8 .or. nil%step(1) /= .twice. 1) error stop 11
  end block

  journal = ''
  block
    type(child) :: single
    single%tag = 'a'
  end block
  if (journal /= '+a') error stop 12
  journal = ''
  block
    type(holder) :: outer
    allocate (outer%pair(2))
  end block
  if (journal /= '[2]') error stop 13
  journal = ''
  allocate (tracked :: row(3))
  deallocate (row)
  if (journal /= '[3]') error stop 14
contains
  integer function total(shapes, count)
    integer, intent(in) :: count
    class(shape), intent(in) :: shapes(count)
    integer :: i
    total = sum([(shapes(i)%size(), i = 1, size(shapes))])
  end function
end program
