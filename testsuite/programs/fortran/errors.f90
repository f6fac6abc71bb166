! Each fault is reported at its line, and checking goes on.
module guarded
  implicit none
  integer, protected :: level
  type :: box
    integer, private :: secret
  end type
  type, abstract :: base
  contains
    procedure(noisy), deferred, nopass :: run
  end type
  type, extends(base) :: unfinished  ! error: define the deferred binding `run`
  end type
contains
  subroutine noisy(count)
    integer, intent(out) :: count
    count = 1
  end subroutine
  pure subroutine quiet(count, limit)
    integer, intent(out) :: count
    integer, intent(in) :: limit
    call noisy(count)  ! error: a pure procedure can only call others that are pure
    limit = 1  ! error: this has `intent(in)`
  end subroutine
end module

program errors
  use guarded
  use absent  ! error: cannot find the module file `absent.mod`
  implicit none
  type(box) :: b
  integer :: row(3), grid(2, 2), n
  real, pointer :: p
  real :: x

  level = 1  ! error: this is protected
  b%secret = 1  ! error: `secret` is private to its module
  b%other = 1  ! error: has no component named `other`
  n = unknown  ! error: `unknown` is not declared
  row = grid  ! error: a value of the rank 2 cannot be assigned to a variable of the rank 1
  row = [1, 2]  ! error: arrays with the extents 3 and 2 do not conform
  n = grid(1)  ! error: this array has the rank 2, but 1 subscripts are given
  x = 'text'  ! error: cannot be converted
  p => x  ! error: a pointer's target must be a `target`
  call noisy(x)  ! error: the argument `count` is `integer(4)`, but this is `real(4)`
  call noisy(1)  ! error: may be changed, so it must be a variable
  call quiet(n)  ! error: the argument `limit` is missing
  x = sqrt(n)  ! error: the argument `x` of `sqrt` must be real or complex
  allocate (row(3))  ! error: neither allocatable nor a pointer
  go to 10  ! error: no executable statement has the label 10
  select case (n)
  case (1:5)
  case (3)  ! error: another case has this value too
  end select
end program
