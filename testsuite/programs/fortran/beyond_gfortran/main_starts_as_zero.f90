! A main program's arrays and records start as zero under directives too, as they do when they are static.
! flags: -O0
program main_starts_as_zero
  implicit none
  type settings
    logical :: flags(200)
    integer :: given = 3
    real, allocatable :: values(:)
  end type
  type(settings) :: chosen
  integer :: counts(1000)
  if (any(chosen%flags) .or. chosen%given /= 3 .or. any(counts /= 0)) error stop 1
end program
