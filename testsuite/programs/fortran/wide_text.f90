! Text of the kind 4: constants, variables, functions, conversions, and input and output.
program wide_text
  implicit none
  integer, parameter :: wide = selected_char_kind('ISO_10646')
  character(*, wide), parameter :: smile = char(9786, wide), greeting = wide_'hi ' // smile
  type :: tagged
    character :: tag
    character(2, wide) :: name = 4_'ab'
  end type
  character(6, wide) :: text, words(3)
  character(:, wide), allocatable :: grown
  character(8) :: plain
  class(*), allocatable :: anything
  type(tagged) :: record
  integer :: unit, number

  if (len(greeting) /= 4 .or. ichar(greeting(4:4)) /= 9786 .or. index(greeting, smile) /= 4) error stop 1
  text = greeting
  if (len(text) /= 6 .or. len_trim(text) /= 4 .or. storage_size(text) /= 192) error stop 2
  if (text /= greeting .or. .not. text > wide_'hi z' .or. adjustr(text) /= wide_'  ' // greeting) error stop 3
  if (scan(text, smile) /= 4 .or. verify(text, wide_'ih') /= 3 .or. index(text, wide_'i ') /= 2) error stop 4
  plain = text(:3)
  words = plain
  words(2)(2:3) = wide_'z' // smile
  if (plain /= 'hi' .or. words(2) /= wide_'hz' // smile) error stop 5
  grown = repeat(trim(text), 2) // twice(record%name)
  if (len(grown) /= 12 .or. grown(8:) /= smile // wide_'abab' .or. sizeof(record) /= 12) error stop 6
  select case (grown(4:4))
  case (wide_'a':wide_'z')
    error stop 7
  case (smile)
  case default
    error stop 8
  end select
  allocate (anything, source=text)
  select type (anything)
  type is (character(*, wide))
    if (len(anything) /= 6) error stop 9
  class default
    error stop 10
  end select

  write (text, '(i3, a)') 42, smile
  read (text, '(i3)') number
  if (number /= 42 .or. text /= wide_' 42' // smile) error stop 11
  open (newunit=unit, status='scratch', encoding='utf-8')
  write (unit, '(a)') greeting
  rewind (unit)
  read (unit, '(a)') text
  if (text /= greeting) error stop 12
contains
  function twice(part)
    character(*, wide), intent(in) :: part
    character(2 * len(part), wide) :: twice
    twice = part // part
  end function
end program
