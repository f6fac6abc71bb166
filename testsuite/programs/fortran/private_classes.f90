! A private copy of a polymorphic object has its dynamic type, and components of its own.
module counters
  implicit none
  type :: counter
    integer :: count = 5
  contains
    procedure :: total
  end type
  type, extends(counter) :: tally
    integer, allocatable :: marks(:)
  contains
    procedure :: total => total_marks
  end type
contains
  integer function total(self)
    class(counter) :: self
    total = self%count
  end function
  integer function total_marks(self)
    class(tally) :: self
    total_marks = self%count + sum(self%marks)
  end function

  subroutine mark(it, i)
    class(counter) :: it
    integer :: i
    it%count = i
    select type (it)
    type is (tally)
      it%marks(1) = 10 * i
    end select
  end subroutine

  subroutine through_argument(it, totals)
    class(counter) :: it
    integer :: totals(8), i
    !$omp parallel do firstprivate(it)
    do i = 1, 8
      call mark(it, i)
      totals(i) = it%total()
    end do
  end subroutine
end module

use counters
implicit none
class(counter), allocatable :: it, many(:)
class(*), allocatable :: any_value
integer :: totals(8), i
allocate(it, source=tally(1, [0, 100]))
allocate(many(2), source=it)

call through_argument(it, totals)
if (any(totals /= [(100 + 11 * i, i = 1, 8)]) .or. it%total() /= 101) error stop 1

!$omp parallel do private(many)
do i = 1, 8
  select type (many)
  type is (tally)
    many(2)%marks = [0, 1]
  end select
  call mark(many(2), i)
  totals(i) = many(2)%total()
end do
if (any(totals /= [(1 + 11 * i, i = 1, 8)]) .or. many(2)%total() /= 101) error stop 2

totals = 0
!$omp target teams distribute parallel do firstprivate(it)
do i = 1, 8
  call mark(it, i)
  totals(i) = it%total()
end do
if (any(totals /= [(100 + 11 * i, i = 1, 8)]) .or. it%total() /= 101) error stop 3

any_value = 1.5
!$omp parallel do firstprivate(it) lastprivate(it, any_value)
do i = 1, 8
  call mark(it, i)
  any_value = i
end do
if (it%total() /= 188) error stop 4
select type (any_value)
type is (integer)
  if (any_value /= 8) error stop 5
class default
  error stop 6
end select
end
