! A program's own procedures, which have the names of intrinsic ones or of the runtime's.
! sources: ../parts/namesakes.f90
program namesakes
  implicit none
  double precision :: second, time, ran
  logical :: access
  real :: reduce, besj0, secnds
  integer :: seed, ftell, unit, list(2)
  real :: out_of_range

  ! Other types than gfortran's.
  seed = 1
  if (second() /= 42 .or. time() /= 7) error stop 1
  if (ran(seed) /= 0.25d0) error stop 2
  if (seed /= 2) error stop 3
  if (.not. access('a', 'a')) error stop 4

  ! Other arguments than the standard's.
  if (reduce([1., 2., 4.], 2) /= 3) error stop 5
  if (out_of_range(1.) /= -1) error stop 6

  ! Definitions in this file.
  if (besj0(0.) /= 5) error stop 7
  call backtrace(seed)
  if (seed /= 9) error stop 8

  ! These are gfortran's, and bring in the part of the runtime that has a `qsort`.
  open(newunit=unit, status='scratch', access='stream')
  write(unit) seed
  if (ftell(unit) /= 4 .or. fnum(unit) < 0 .or. secnds(0.) < 0) error stop 9
  list = [2, 1]
  call qsort(list)
  if (any(list /= [1, 2])) error stop 10
  if (bessel(0.) /= 0) error stop 11
contains
  pure real function bessel(x)
    real, intent(in) :: x
    bessel = besjn(2, x)
  end function
end program

real function besj0(x)
  besj0 = x + 5
end function

subroutine backtrace(depth)
  integer :: depth
  depth = 9
end subroutine
