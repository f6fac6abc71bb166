! Formatted, unformatted, internal and namelist transfers, and the handling of their failures.
program input_output
  implicit none
  type :: point
    real :: at(2)
    character(3) :: name
    logical :: is_set
  end type
  type :: pair
    integer :: count
    type(point) :: ends(2)
  end type
  type(pair) :: path
  character(40) :: line, lines(2)
  character(400) :: long
  integer :: unit, status, i, numbers(5), length
  logical :: is_open
  complex(8) :: z
  namelist /settings/ numbers, path, z

  write (line, 10) (i * i, i=1, 3), 2.5, 'ok'
10 format(3I3, F5.1, 1X, A)
  if (line /= '  1  4  9  2.5 ok') error stop 1
  numbers = 0
  read (line, *) numbers([5, 1]), numbers(3)
  write (lines, '(3I2)') numbers + 1
  if (lines(1) /= ' 5 110' .or. lines(2) /= ' 1 2') error stop 2
  read (line, *, iostat=status) numbers
  if (status <= 0) error stop 3

  open (newunit=unit, status='scratch', form='unformatted')
  path = pair(2, [point([1, 2], 'one', .true.), point([3, 4], 'two', .false.)])
  write (unit) path, (1d0, 2d0)
  path%ends(2)%name = ''
  rewind (unit)
  read (unit) path, z
  inquire (unit, opened=is_open, form=line)
  inquire (iolength=length) z, numbers
  if (path%ends(2)%name /= 'two' .or. z /= (1, 2) .or. .not. is_open .or. line /= 'UNFORMATTED' .or. length /= 36) error stop 4
  read (unit, end=20) z
  error stop 5
20 close (unit)

  open (11, file='/no/such/file', status='old', iostat=status, iomsg=long)
  if (status == 0 .or. len_trim(long) == 0) error stop 6

  long = "&settings numbers(2:3) = 7, 8, path%ends(2)%at(1) = 9, path%ends(1)%name = 'new' /"
  read (long, nml=settings)
  if (numbers(3) /= 8 .or. any(path%ends(2)%at /= [9, 4]) .or. path%ends(1)%name /= 'new') error stop 7
  open (10, status='scratch', delim='quote')
  write (10, settings)
  path = pair(0, point(0, '', .false.))
  rewind 10
  read (10, settings)
  if (path%count /= 2 .or. path%ends(2)%at(1) /= 9 .or. .not. path%ends(1)%is_set) error stop 8
end program
