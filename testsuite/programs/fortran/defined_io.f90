! A derived type's own procedures for input and output.
module money
  implicit none
  type :: price
    integer :: cents = 0
  contains
    procedure :: show
    generic :: write(formatted) => show
  end type
  type, extends(price) :: debt
  contains
    procedure :: show => show_debt
  end type
  type :: list
    integer, allocatable :: items(:)
  end type
  interface read(formatted)
    module procedure take
  end interface
  interface write(unformatted)
    module procedure save_list
  end interface
  interface read(unformatted)
    module procedure load_list
  end interface
contains
  subroutine show(self, unit, mode, widths, status, message)
    class(price), intent(in) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(a, ":", i0)', iostat=status, iomsg=message) mode, self%cents + sum(widths)
  end subroutine
  subroutine show_debt(self, unit, mode, widths, status, message)
    class(debt), intent(in) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i0)', iostat=status, iomsg=message) -self%cents
  end subroutine
  subroutine take(self, unit, mode, widths, status, message)
    class(price), intent(inout) :: self
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    read (unit, '(1x, i3)', iostat=status, iomsg=message) self%cents
  end subroutine
  subroutine save_list(self, unit, status, message)
    class(list), intent(in) :: self
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, iostat=status, iomsg=message) size(self%items), self%items
  end subroutine
  subroutine load_list(self, unit, status, message)
    class(list), intent(inout) :: self
    integer, intent(in) :: unit
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    integer :: count
    read (unit) count
    allocate (self%items(count))
    read (unit, iostat=status, iomsg=message) self%items
  end subroutine
end module

program defined_io
  use money
  implicit none
  type(price) :: cost
  class(price), allocatable :: owed
  type(list) :: stored, loaded
  character(60) :: line, lines(4)
  integer :: unit
  namelist /bill/ cost

  write (line, '(dt"eur"(1, 2), 1x, dt)') price(5), price(6)
  if (line /= 'DTeur:8 DT:6') error stop 1
  allocate (owed, source=debt(4))
  write (line, *) owed
  if (adjustl(line) /= '-4') error stop 2
  line = '$250'
  read (line, '(dt)') cost
  if (cost%cents /= 250) error stop 3
  lines = ''
  write (lines, nml=bill)
  if (all(index(lines, 'NAMELIST:250') == 0)) error stop 4

  stored = list([4, 5, 6])
  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) stored
  rewind (unit)
  read (unit) loaded
  if (any(loaded%items /= stored%items)) error stop 5
end program
