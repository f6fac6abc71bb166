! Uses all of shelf.f90.
program reader
  use shelf
  use kinds
  implicit none
  call constants_and_variables()
  call arrays()
  call texts_and_options()
  call results()
  call holders()
  call types()
  call any_data()
  print '(a)', 'all read'
contains
  subroutine constants_and_variables()
    real(kind(small)) :: copy(table(1, 2))
    if (size(copy) /= 4 .or. lbound(table, 1) /= 0 .or. small /= -3.14159d-3) error stop 1
    if (turn /= (0, 1) .or. .not. yes .or. odd /= 'a' // achar(92) // "'" // achar(10)) error stop 2
    if (origin%tag /= 'o' .or. levels(1) /= 3 .or. items /= 7) error stop 3
    visits = 10
    call set_storage()
    if (visits /= 11 .or. first /= 1 .or. wide /= 2 .or. rest(2) /= 4) error stop 4
  end subroutine

  subroutine arrays()
    type mixed
      character(3) :: word
      complex :: turn
    end type
    type(mixed) :: pairs(2)
    integer :: cells(4, 3), none(0)
    cells = 0
    call number(cells(4:1:-2, 2:))
    if (any(cells(:, 3) /= [0, 12, 0, 2]) .or. any(cells(:, 1) /= 0)) error stop 10
    call outside(cells(2, :))
    call outside(none)
    if (any(cells(2, :) /= [0, -11, -12])) error stop 11
    if (([1., 2.] .dot. levels(0:) + 1) /= 11) error stop 12
    pairs = [mixed('one', (1, 0)), mixed('two', (0, 1))]
    call shout(pairs%word, pairs%turn)
    if (pairs(2)%word /= 'tw!' .or. any(pairs%turn /= [(0, 1), (-1, 0)])) error stop 13
    if (interoperable(cells(2::2, 2:)) /= 21) error stop 14
  end subroutine

  subroutine texts_and_options()
    integer, allocatable :: unallocated(:)
    if (given() /= 0 .or. given(3) /= 3 .or. given(values=[1, 2]) /= 3) error stop 20
    if (given(1, unallocated) /= 1 .or. relayed() /= 5 .or. relayed([4, 4]) /= 13) error stop 21
    if (given(2, name='abc') /= 302) error stop 22
    if (code('A', spot()) /= 68) error stop 23
    call leave(2, *1, *2)
1   error stop 24
2   if (at_two(square) /= 4) error stop 25
  end subroutine

  integer function relayed(values)
    integer, optional :: values(:)
    relayed = given(5, values)
  end function

  real function square(x)
    real, intent(in) :: x
    square = x * x
  end function

  subroutine results()
    real :: grid(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    if (twice(4) /= 8 .or. any(twice([1, 2]) /= [2, 4])) error stop 30
    if (any(twice(grid(:, ::2)) /= reshape([2, 4, 10, 12], [2, 2]))) error stop 31
    if (padded('ab  ', 2) // '|' /= '--ab--|' .or. any(corners() /= ['nw', 'se'])) error stop 32
    if (named(2) // '|' /= 'abab|' .or. any(evens(3) /= [2, 4, 6]) .or. boxed(5) /= 5) error stop 33
  end subroutine

  subroutine holders()
    real, allocatable :: values(:)
    character(:), allocatable :: text
    integer, allocatable :: one
    integer, target :: row(5) = [1, 2, 3, 4, 5]
    integer, pointer :: view(:)
    allocate (values(-1:0), source=[1., 2.])
    call grow(values, text, one)
    call grow(values, text, one)
    if (lbound(values, 1) /= -1 .or. any(values /= [1, 2, 9, 9])) error stop 40
    if (text // '|' /= 'grown|' .or. one /= 1) error stop 41
    view => row(::2)
    call reverse(view)
    if (lbound(view, 1) /= 0 .or. any(view /= [5, 3, 1])) error stop 42
  end subroutine

  subroutine types()
    type(point), target :: places(3)
    type(mass) :: stone
    type(handle) :: it, copy
    type(counter) :: plain
    type(tally) :: double
    real(dp), pointer :: view(:)
    places(2) = places(1) + origin + stone%point
    if (places(2)%flag /= 6 .or. places(2)%tag /= 'a''b' .or. stone%weight /= 2) error stop 50
    places(3) = 8
    view => heights(places)
    if (any(view /= [-2.5, -5., 8.])) error stop 51
    call open_handle(it)
    copy = it
    if (copy%after /= 3 .or. held(copy) /= 12) error stop 52
    call plain%add(3)
    call double%bump(3)
    if (plain%total /= 3 .or. double%total /= 6 .or. double%sort() /= 2) error stop 53
    if (-plain /= 1 .or. -double /= 2 .or. stars(plain) // '|' /= '***|') error stop 54
  end subroutine

  subroutine any_data()
    real, target :: grid(2, 3)
    type(point), target :: place
    if (address_of(grid) /= transfer(c_loc(grid), 0_8)) error stop 60
    if (address_of(grid(2, 2)) /= transfer(c_loc(grid(2, 2)), 0_8)) error stop 61
    if (address_of(place) /= transfer(c_loc(place), 0_8)) error stop 62
    if (length_after(1d0, 'abc') /= 3) error stop 63
    if (extents(grid) /= 206 .or. extents(grid(1, ::2)) /= 102 .or. extents(1) /= 1) error stop 64
  end subroutine
end program
