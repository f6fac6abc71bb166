! An implied loop that walks a section transfers what the loop would, and leaves its variables alike.
program implied_sections
  implicit none
  type box
    real :: v(0:5)
  end type
  integer :: a(3, 4), b(3, 4), c(4), i, j, n, u, status, calls
  integer, allocatable :: absent(:, :)
  integer, target :: t(4)
  integer, pointer :: alias
  character(2) :: words(3)
  character(80) :: line
  type(box) :: boxes(2)

  a = reshape([(i, i = 1, 12)], [3, 4])
  write(line, '(*(i0, 1x))') ((a(i, j), i = 3, 1, -2), j = 2, 4, 2)
  call expect('6 4 12 10', i == -1 .and. j == 6)
  write(line, '(*(i0, 1x))') ((a(i, j), j = 1, 2), i = 1, 2)
  call expect('1 4 2 5', i == 3 .and. j == 3)
  write(line, '(*(i0, 1x))') ((a(i, j), i = 1, j), j = 1, 3), i
  call expect('1 4 5 7 8 9 4', j == 4)
  write(line, '(*(i0, 1x))') (a(2:3, j), j = 1, 2), (a(i, 1:2), i = 1, 2)
  call expect('2 3 5 6 1 4 2 5', .true.)
  write(line, '(*(i0, 1x))') (a(i, i), i = 1, 3), ((a(i, 1), i = 1, 2), j = 1, 2)
  call expect('1 5 9 1 2 1 2', .true.)
  i = 7
  write(line, '(*(i0, 1x))') ((absent(i, j), i = 1, 2), j = 5, 4), 0
  call expect('0', i == 7 .and. j == 5)
  calls = 0
  write(line, '(*(i0, 1x))') (a(i, 1), i = 1, next() + 1)
  call expect('1 2', calls == 1)
  boxes(2)%v = [0, 1, 2, 3, 4, 5]
  words = ['ab', 'cd', 'ef']
  write(line, '(2f3.0, 2a)') (boxes(2)%v(i), i = 0, 5, 4), (words(i), i = 2, 3)
  call expect(' 0. 4.cdef', .true.)

  ! What is read may decide a later bound or subscript.
  line = '3 7 8 9'
  c = 0
  read(line, *) n, (c(i), i = 1, n)
  if (any(c /= [7, 8, 9, 0])) error stop 1
  b = 1
  read(line, *) (b(i, b(1, 1)), i = 1, 3)
  if (b(1, 1) /= 3 .or. any(b(:, 3) /= [1, 7, 8])) error stop 2
  t = 2
  alias => t(1)
  read(line, *) (t(i), i = 1, alias)
  if (any(t /= [3, 7, 2, 2]) .or. i /= 3) error stop 3
  line = '5,,6/'
  read(line, *) (c(i), i = 1, 4)
  if (any(c /= [5, 8, 6, 0])) error stop 4

  open(newunit=u, status='scratch', form='unformatted')
  write(u) ((a(i, j), i = 1, 3), j = 1, 4)
  rewind(u)
  b = 0
  read(u) ((b(i, j), i = 1, 2), j = 4, 1, -1)
  if (any(b(:2, 4) /= [1, 2]) .or. any(b(:2, 1) /= [7, 8]) .or. any(b(3, :) /= 0)) error stop 5
  read(u, iostat=status) (c(i), i = 1, 4)
  if (status >= 0) error stop 6
contains
  integer function next()
    calls = calls + 1
    next = calls
  end function

  subroutine expect(text, holds)
    character(*), intent(in) :: text
    logical, intent(in) :: holds
    if (line == text .and. holds) return
    print *, line, text
    error stop 7
  end subroutine
end program
