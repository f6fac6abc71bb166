! Cray pointers on the host: pointees of any shape, in modules, as procedures, and over their targets.
! flags: -fcray-pointer
module pool
  implicit none
  integer :: words(12)
  pointer (at_words, words)
end module

program cray_pointers
  use pool
  implicit none
  type :: pair
    sequence
    integer :: first, second
  end type
  integer :: store(12), i, low(4), grid(0:1, 3)
  type(pair) :: couple
  character(4) :: word
  character(8) :: text
  integer, external :: chosen, doubled
  pointer (at, low), (at, grid), (at_couple, couple), (at_word, word), (code, chosen)

  store = [(i, i = 1, 12)]
  at = loc(store(3))
  if (any(low /= [3, 4, 5, 6]) .or. grid(1, 3) /= 8) error stop 1
  at = at + 8
  if (low(1) /= 5 .or. any(shape(grid) /= [2, 3])) error stop 2
  at_couple = loc(store(11))
  couple%second = -1
  if (couple%first /= 11 .or. store(12) /= -1) error stop 3
  text = 'abcdefgh'
  at_word = loc(text) + 2
  word(2:3) = '--'
  if (word /= 'c--f' .or. text /= 'abc--fgh') error stop 4
  at_words = loc(store)
  call fill(3)
  if (any(store(:7) /= [1, 1, 1, 2, 2, 2, 7]) .or. words(7) /= 7) error stop 5
  code = loc(doubled)
  if (chosen(21) /= 42) error stop 6
contains
  subroutine fill(n)
    integer, intent(in) :: n
    integer :: columns(n, 2)
    pointer (own, columns)
    own = at_words
    columns(:, 1) = 1
    columns(:, 2) = 2
  end subroutine
end program

integer function doubled(n)
  doubled = 2 * n
end function
