! A kernel sees the dynamic type of a mapped object: its bindings, its size and what it owns.
! sources: parts/laws.f90
module more_laws
  use laws
  implicit none
  type, extends(law) :: tabulated
    integer, allocatable :: values(:)
  contains
    procedure :: at => tabulated_at
  end type
  type, extends(tabulated) :: shifted
    integer :: by = 1000
  contains
    procedure :: at => shifted_at
  end type
  type :: slot
    class(law), allocatable :: held
  end type
contains
  integer function tabulated_at(this, i)
    class(tabulated), intent(in) :: this
    integer, intent(in) :: i
    tabulated_at = this%slope * this%values(i)
  end function
  integer function shifted_at(this, i)
    class(shifted), intent(in) :: this
    integer, intent(in) :: i
    shifted_at = this%tabulated%at(i) + this%by
  end function
  subroutine classify(one, other, anything, kinds)
    class(law), intent(in) :: one, other
    class(*), intent(in) :: anything
    integer, intent(out) :: kinds(4)
    !$acc serial copyin(one, other, anything) copyout(kinds)
    select type (one)
    type is (law)
      kinds(1) = 1
    class is (tabulated)
      kinds(1) = 2
    class default
      kinds(1) = 3
    end select
    kinds(2) = merge(1, 0, same_type_as(one, other))
    kinds(3) = merge(1, 0, extends_type_of(one, other))
    kinds(4) = 0
    select type (anything)
    type is (integer)
      kinds(4) = anything
    type is (shifted)
      kinds(4) = anything%by
    end select
    !$acc end serial
  end subroutine
  subroutine double(many)
    class(law), intent(inout) :: many(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(many)
      select type (each => many(i))
      class is (tabulated)
        each%values = 2 * each%values
      end select
    end do
  end subroutine
end module

use more_laws
implicit none
type(law) :: plain
type(shifted) :: last, row(5)
type(slot) :: slots(3)
class(law), allocatable :: held
integer :: got(4), i

last%values = [5, 6, 7, 8]
call evaluate(plain, got)
if (any(got /= [2, 4, 6, 8])) error stop 'declared type'
call evaluate(last%tabulated, got)
if (any(got /= [10, 12, 14, 16])) error stop 'an extension that owns data'
call evaluate(last, got)
if (any(got /= [1010, 1012, 1014, 1016])) error stop 'its extension'

call classify(last, plain, 42, got)
if (any(got /= [2, 0, 1, 42])) error stop 'inquiries'
call classify(plain, plain, last, got)
if (any(got /= [1, 1, 1, 1000])) error stop 'inquiries about the declared type'

slots(1)%held = plain
slots(2)%held = last
!$omp target map(from: got)
got = -1
do i = 1, 3
  if (allocated(slots(i)%held)) got(i) = slots(i)%held%at(2)
end do
!$omp end target
if (any(got /= [4, 1012, -1, -1])) error stop 'components'

slots(1) = slots(2)
last%values = [1, 2, 3, 4]
slots(3)%held = last
held = slots(2)%held
!$omp target
slots(1) = slots(3)
held = last
!$omp end target
if (slots(1)%held%at(3) /= 1006 .or. held%at(4) /= 1008) error stop 'assignment'

do i = 1, 5
  row(i)%values = [i, -i]
end do
call double(row(5:1:-2))
if (any([(row(i)%values(1), i = 1, 5)] /= [2, 2, 6, 4, 10])) error stop 'an array with gaps'
end
