! Rules of the language that are easily broken in silence. gfortran 12 breaks some of them.
module fine_print
  implicit none
  type :: judge
    integer :: limit = 3
  contains
    procedure :: look
  end type
contains
  subroutine look(self, a, *, n, *)
    class(judge) :: self
    real :: a(:)
    integer, value :: n
    a = -a
    if (size(a) == self%limit) return n
  end subroutine
  subroutine descend(level)
    integer :: level, own(10000), overlaid(10000), alias
    equivalence (overlaid(9), alias)
    own = level
    alias = level
    if (level > 0) call again(level - 1)
    if (own(5) /= level .or. overlaid(9) /= level) error stop 'large locals'
  end subroutine
  subroutine again(level)
    integer :: level
    call descend(level)
  end subroutine
  subroutine reply(delimiter, wanted)
    character(*), optional :: delimiter
    character(*) :: wanted
    character(5) :: word
    character(80) :: line
    namelist /group/ word
    word = 'a / b'
    if (present(delimiter)) then
      open(11, status='scratch', delim=delimiter)
    else
      open(11, status='scratch')
    end if
    write(11, group)
    rewind(11)
    read(11, '(a)') line
    close(11)
    if (index(line, wanted) == 0) error stop line
  end subroutine
end module

use fine_print
use iso_fortran_env
implicit none
type(judge) :: one
real :: values(5) = 1
integer :: a(9), grid(3, 3), i, j, k
character(80) :: text
character(9) :: path = 'runs/a, b'
namelist /setup/ path

call look(one, values(::2), *10, 2, *20)
10 error stop 'an alternate return'
20 call one%look(values(2:4), *30, 1, *10)
error stop 'an alternate return of a binding'
30 if (any(values /= [-1, -1, 1, -1, -1])) error stop 'its arguments'

call descend(2)

write(text, setup)
path = ''
read(text, setup)
if (path /= 'runs/a, b') error stop 'a namelist'
call reply('none', ' a / b')
call reply(wanted='"a / b"')
call reply('apostrophe', "'a / b'")

a = 1
do concurrent (i = 2:9, a(i - 1) > 0) local(k)
  k = i
  if (k == 5) cycle
  a(k) = 0
end do
if (any(a /= [1, 0, 0, 0, 1, 0, 0, 0, 0])) error stop 'a mask'
grid = 1
do concurrent (i = 1:3, j = 1:3, grid(j, i) == 1)
  associate (cell => grid(i, j))
    cell = 2
  end associate
end do
if (any(grid /= 2)) error stop 'a transposed mask'

if (index(compiler_options(), '-O') == 0) error stop 'the options'
end
