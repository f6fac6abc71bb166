! One of each thing that a library may declare, for gfortran to compile.
module shelf
  use iso_c_binding
  use kinds, only: dp, spot => point, operator(+), visits
  implicit none
  private :: twice_integer, twice_real

  integer, parameter :: table(0:1, 2) = reshape([1, 2, 3, 4], [2, 2])
  real(dp), parameter :: small = -3.14159e-3_dp
  complex, parameter :: turn = (0, 1)
  logical, parameter :: yes = .true.
  character(*), parameter :: odd = 'a\''' // achar(10)
  type(spot), parameter :: origin = spot(0, [0, 0], 'o')

  real :: levels(-1:1) = [1, 2, 3]
  integer, bind(c, name='shelf_count') :: items = 7
  integer :: first, rest(2)
  real(dp) :: wide
  common /shared/ wide, first, rest

  ! Its pointers are laid out in gfortran's way, and only the library looks at them.
  type handle
    integer :: before = 1
    real, pointer :: values(:) => null()
    type(handle), pointer :: next => null()
    integer :: after = 2
  end type

  type counter
    integer :: total = 0
  contains
    procedure :: add
    procedure :: sort => sort_of_counter
    generic :: bump => add
    generic :: operator(-) => sort
  end type
  type, extends(counter) :: tally
  contains
    procedure :: sort => sort_of_tally
  end type

  interface twice
    module procedure twice_integer, twice_real
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure from_number
  end interface
  interface
    subroutine outside(values)
      integer, intent(inout) :: values(:)
    end subroutine
  end interface
  abstract interface
    real function curve(x)
      real, intent(in) :: x
    end function
  end interface
contains
  subroutine set_storage()
    first = 1; wide = 2; rest = [3, 4]
    visits = visits + 1
  end subroutine

  elemental integer function twice_integer(x)
    integer, intent(in) :: x
    twice_integer = 2 * x
  end function

  function twice_real(x) result(y)
    real, intent(in) :: x(:, :)
    real :: y(size(x, 1), size(x, 2))
    y = 2 * x
  end function

  real function dot(a, b)
    real, intent(in) :: a(:), b(:)
    dot = sum(a * b)
  end function

  subroutine from_number(to, from)
    type(spot), intent(out) :: to
    integer, intent(in) :: from
    to%x = from
  end subroutine

  subroutine number(cells)
    integer, intent(out) :: cells(0:, :)
    integer :: i, j
    forall (i = 0:ubound(cells, 1), j = 1:size(cells, 2)) cells(i, j) = 10 * i + j
  end subroutine

  subroutine shout(words, turns)
    character(*), intent(inout) :: words(:)
    complex, intent(inout) :: turns(:)
    words(:)(len(words):) = '!'
    turns = turns * turn
  end subroutine

  integer function given(amount, values, name)
    integer, optional, value :: amount
    integer, optional, intent(in) :: values(:)
    character(*), optional, intent(in) :: name
    given = 0
    if (present(amount)) given = amount
    if (present(values)) given = given + sum(values)
    if (present(name)) given = given + 100 * len(name)
  end function

  integer function code(letter, place)
    character, value :: letter
    type(spot), value :: place
    code = iachar(letter) + place%flag
  end function

  function padded(text, extra)
    character(*), intent(in) :: text
    integer, intent(in) :: extra
    character(len_trim(text) + 2 * extra) :: padded
    padded = repeat('-', extra) // trim(text) // repeat('-', extra)
  end function

  function corners()
    character(2) :: corners(2)
    corners = ['nw', 'se']
  end function

  function named(count)
    integer, intent(in) :: count
    character(:), allocatable :: named
    named = repeat('ab', count)
  end function

  function evens(count)
    integer, intent(in) :: count
    integer, allocatable :: evens(:)
    integer :: i
    evens = [(2 * i, i = 1, count)]
  end function

  function boxed(value)
    integer, intent(in) :: value
    integer, allocatable :: boxed
    boxed = value
  end function

  function heights(places)
    type(spot), target :: places(:)
    real(dp), pointer :: heights(:)
    heights => places%x(2)
  end function

  subroutine grow(values, text, one)
    real, allocatable, intent(inout) :: values(:)
    character(:), allocatable, intent(out) :: text
    integer, allocatable, intent(out) :: one
    real, allocatable :: more(:)
    allocate (more(lbound(values, 1):ubound(values, 1) + 1), source=[values, 9.])
    call move_alloc(more, values)
    allocate (text, source='grown')
    allocate (one, source=1)
  end subroutine

  subroutine reverse(view)
    integer, pointer, intent(inout) :: view(:)
    view(0:) => view(ubound(view, 1):lbound(view, 1):-1)
  end subroutine

  subroutine open_handle(it)
    type(handle), intent(inout) :: it
    if (associated(it%values) .or. associated(it%next)) error stop 'not initialised'
    allocate (it%values(3), source=4.)
    it%after = it%after + it%before
  end subroutine

  real function held(it)
    type(handle), intent(in) :: it
    held = sum(it%values)
  end function

  subroutine add(self, amount)
    class(counter), intent(inout) :: self
    integer, intent(in) :: amount
    self%total = self%total + amount * self%sort()
  end subroutine

  integer function sort_of_counter(self)
    class(counter), intent(in) :: self
    sort_of_counter = 1
  end function

  integer function sort_of_tally(self)
    class(tally), intent(in) :: self
    sort_of_tally = 2
  end function

  function stars(self)
    class(counter), intent(in) :: self
    character(self%total) :: stars
    stars = repeat('*', self%total)
  end function

  real function at_two(f)
    procedure(curve) :: f
    at_two = f(2.)
  end function

  integer(8) function address_of(buffer)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: buffer
    type(*), dimension(*), target :: buffer
    address_of = transfer(c_loc(buffer), 0_8)
  end function

  integer function length_after(buffer, text)
    !GCC$ ATTRIBUTES NO_ARG_CHECK :: buffer
    type(*), dimension(*) :: buffer
    character(*) :: text
    length_after = len(text)
  end function

  integer(8) function start_of(values)
    real, target :: values(:)
    start_of = transfer(c_loc(values(1)), 0_8)
  end function

  integer function extents(anything)
    type(*) :: anything(..)
    extents = 100 * rank(anything) + size(anything)
  end function

  integer function interoperable(values) bind(c)
    integer(c_int), intent(in) :: values(:, :)
    interoperable = values(2, 1) + 10 * size(values, 2)
  end function

  subroutine leave(way, *, *)
    integer, intent(in) :: way
    return way
  end subroutine
end module

subroutine outside(values)
  integer, intent(inout) :: values(:)
  values = -values
end subroutine
