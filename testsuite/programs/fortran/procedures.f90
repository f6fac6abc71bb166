! Arguments, generic names, internal and elemental procedures, and submodules.
module library
  implicit none
  interface describe
    module procedure describe_number, describe_row
  end interface
  interface
    module function joined(left, right) result(text)
      character(*), intent(in) :: left
      character(*), intent(in), optional :: right
      character(:), allocatable :: text
    end function
  end interface
contains
  character(6) function describe_number(value)
    integer, intent(in) :: value
    write (describe_number, '(i0)') value
  end function
  function describe_row(values) result(text)
    real, intent(in) :: values(:)
    character(size(values)) :: text
    text = repeat('*', size(values))
  end function
  elemental integer function either(given, usual)
    integer, intent(in), optional :: given
    integer, intent(in) :: usual
    either = usual
    if (present(given)) either = given
  end function
  recursive integer function factorial(n) result(product)
    integer, value :: n
    product = 1
    n = n - 1
    if (n > 0) product = (n + 1) * factorial(n)
  end function
  subroutine repeat_call(action, times)
    interface
      subroutine action()
      end subroutine
    end interface
    integer, intent(in) :: times
    integer :: i
    do i = 1, times
      call action()
    end do
  end subroutine
end module

submodule (library) bodies
contains
  module procedure joined
    text = left
    if (present(right)) text = text // '/' // right
  end procedure
end submodule

program procedures
  use library, name_of => describe
  implicit none
  integer, target :: grid(0:3, 2)
  integer, pointer :: flat(:)
  integer, allocatable :: missing(:)
  integer :: calls, i

  if (name_of(42) /= '42' .or. name_of([1.0, 2.0]) /= '**') error stop 1
  if (joined(right='b', left='a') /= 'a/b' .or. len(joined('abc')) /= 3) error stop 2
  if (any(defaults() /= [1, 2]) .or. any(defaults([5, 6]) /= [5, 6]) .or. any(defaults(missing) /= [1, 2])) error stop 3
  calls = 5
  if (factorial(calls) /= 120 .or. calls /= 5) error stop 4
  call repeat_call(tick, 3)
  if (calls /= 8) error stop 5

  grid = 0
  call number(grid(1, :), 2)
  call number(grid(2, 2), 2)
  flat(-1:6) => grid
  if (any(flat /= [0, 1, 0, 0, 0, 2, 1, 2]) .or. lbound(flat, 1) /= -1) error stop 6
  associate (column => grid(:, 2), sum_before => sum(grid))
    column = 9
    if (sum_before /= 6 .or. lbound(column, 1) /= 1 .or. grid(0, 2) /= 9) error stop 7
  end associate

  search: do i = 10, 1, -3
    select case (i)
    case (8:)
      cycle search
    case (:3, 5)
      exit search
    end select
    calls = calls + i
  end do search
  if (i /= 1 .or. calls /= 19) error stop 8
contains
  function defaults(given)
    integer, intent(in), optional :: given(:)
    integer :: defaults(2)
    defaults = either(given, [1, 2])
  end function
  subroutine tick()
    calls = calls + 1
  end subroutine
  subroutine number(cells, count)
    integer :: cells(*), count, k
    cells(:count) = [(k, k = 1, count)]
  end subroutine
end program
