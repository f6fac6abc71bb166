! Arguments of assumed rank and of assumed type: inquiries, `select rank`, and passing them on.
module any_rank
  use iso_c_binding
  implicit none
  type :: counted
    integer :: mark = 7
  end type
  interface describe
    module procedure of_integers, of_reals
  end interface
contains
  integer function of_integers(x)
    integer, intent(in) :: x(..)
    of_integers = 100 * rank(x) + size(x)
  end function

  integer function of_reals(x)
    real, intent(in) :: x(..)
    of_reals = -sum(shape(x))
  end function

  integer function total(x)
    integer, intent(in), optional :: x(..)
    total = -1
    if (.not. present(x)) return
    select rank (y => x)
    rank (0)
      total = y
    rank (2)
      total = sum(y(:, 1)) + 1000 * lbound(y, 2)
    rank (*)
      total = y(2)
    rank default
      total = describe(y)
    end select
  end function

  integer function of_assumed_size(x)
    integer, intent(in) :: x(2, *)
    of_assumed_size = total(x)
  end function

  subroutine renew(x)
    integer, allocatable, intent(inout) :: x(..)
    if (allocated(x)) then
      if (any(lbound(x) /= -1) .or. any(ubound(x) /= 3)) error stop 1
    end if
    select rank (x)
    rank (0)
      x = 5
    rank (1)
      if (allocated(x)) deallocate (x)
      allocate (x(2:4), source=9)
    end select
  end subroutine

  subroutine clear(x)
    integer, contiguous, target, intent(inout) :: x(..)
    integer, pointer :: flat(:)
    call c_f_pointer(c_loc(x), flat, [size(x)])
    flat = 0
  end subroutine

  integer function bytes(x)
    type(*), intent(in) :: x(..)
    bytes = int(sizeof(x))
  end function

  integer function passed_on(x)
    type(*), intent(in) :: x(:)
    passed_on = bytes(x) + 1000 * size(x)
  end function

  integer function length(x)
    character(*), intent(in) :: x(..)
    length = len(x) + 10 * rank(x)
  end function

  logical function is_counted(x)
    class(*), intent(in) :: x(..)
    is_counted = .false.
    select rank (x)
    rank (1)
      select type (x)
      type is (counted)
        is_counted = all(x%mark == 7)
      end select
    end select
  end function
end module

program assumed_rank
  use any_rank
  implicit none
  integer :: grid(0:2, 5:6), cube(2, 2, 2)
  integer, allocatable :: one, many(:)
  real :: reals(3, 4)
  type(counted) :: items(3)

  grid = reshape([1, 2, 3, 4, 5, 6], [3, 2])
  if (describe(4) /= 1 .or. describe(grid) /= 206 .or. describe(reals(:, ::2)) /= -5) error stop 2
  if (total() /= -1 .or. total(8) /= 8 .or. total(grid(::2, :)) /= 1004) error stop 3
  if (total(cube) /= 308 .or. of_assumed_size(grid) /= 2 .or. total(one) /= -1) error stop 4
  allocate (one, many(-1:3))
  call renew(one)
  call renew(many)
  if (one /= 5 .or. lbound(many, 1) /= 2 .or. any(many /= [9, 9, 9])) error stop 5
  call clear(grid(1, :))
  if (any(grid /= reshape([1, 0, 3, 4, 0, 6], [3, 2]))) error stop 6
  if (bytes(1d0) /= 8 .or. bytes(reals) /= 48 .or. passed_on(reals(1, :)) /= 4016) error stop 7
  if (length('abc') /= 3 .or. length(['ab', 'cd']) /= 12) error stop 8
  if (.not. is_counted(items) .or. is_counted(many)) error stop 9
end program
