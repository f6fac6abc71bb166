! A polymorphic member of a namelist goes through the procedures of its dynamic type.
module gauges
  implicit none
  type :: gauge
    integer :: level = 0
  contains
    procedure :: put, get
    generic :: write(formatted) => put
    generic :: read(formatted) => get
  end type
  type, extends(gauge) :: doubled
  contains
    procedure :: put => put_doubled
  end type
contains
  subroutine put(it, unit, mode, widths, status, message)
    class(gauge), intent(in) :: it
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i3)', iostat=status) it%level
  end subroutine

  subroutine put_doubled(it, unit, mode, widths, status, message)
    class(doubled), intent(in) :: it
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    write (unit, '(i3)', iostat=status) 2 * it%level
  end subroutine

  subroutine get(it, unit, mode, widths, status, message)
    class(gauge), intent(inout) :: it
    integer, intent(in) :: unit, widths(:)
    character(*), intent(in) :: mode
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    read (unit, *, iostat=status) it%level
  end subroutine
end module

program polymorphic_namelist
  use gauges
  implicit none
  class(gauge), allocatable :: dial
  integer :: unit
  namelist /panel/ dial

  allocate (dial, source=doubled(21))
  open (newunit=unit, status='scratch')
  write (unit, nml=panel)
  rewind (unit)
  read (unit, nml=panel)
  if (dial%level /= 42) error stop 1
end program
