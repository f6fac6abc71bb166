! A kernel reaches the components that are present, through any kind of object, and assigns records.
module object_components
  implicit none
  type :: field
    integer :: step = 1
    integer, allocatable :: old(:), new(:)
  end type
  type :: pair
    type(field) :: first
    type(field), allocatable :: others(:)
  end type
contains
  subroutine advance(self)
    class(field), intent(inout) :: self
    integer :: i
    !$acc data copyin(self%old) copyout(self%new)
    !$acc parallel loop
    do i = 1, 4
      self%new(i) = self%old(i) + self%step
    end do
    !$acc end data
    !$acc parallel loop copyin(self%new) copyout(self%old)
    do i = 1, 4
      self%old(i) = self%new(i) + self%step
    end do
    !$omp target teams distribute parallel do map(to: self%old) map(from: self%new)
    do i = 1, 4
      self%new(i) = self%old(i) + self%step
    end do
  end subroutine
  subroutine advance_all(fields)
    type(field), intent(inout) :: fields(:)
    integer :: i, k
    do k = 1, size(fields)
      !$acc enter data copyin(fields(k)%old) create(fields(k)%new)
    end do
    !$acc parallel loop
    do k = 1, size(fields)
      fields(k)%new(:) = fields(k)%old + k
    end do
    do k = 1, size(fields)
      !$acc exit data delete(fields(k)%old) copyout(fields(k)%new)
    end do
    k = 2
    !$acc parallel loop copy(fields(k)%new)
    do i = 1, 4
      fields(k)%new(i) = fields(k)%new(i) + fields(k)%step
    end do
  end subroutine
end module

use object_components
implicit none
type(field) :: one, many(3)
type(field), allocatable :: held
type(pair) :: a, b
integer :: i

one = field(10, [1, 2, 3, 4], [0, 0, 0, 0])
many = one
held = one
call advance(one)
if (any(one%new /= [31, 32, 33, 34])) error stop 'a class argument'
!$acc data copyin(held%old) copyout(held%new)
!$acc kernels
held%new(:) = -held%old
!$acc end kernels
!$acc end data
if (any(held%new /= [-1, -2, -3, -4])) error stop 'an allocatable'
call advance_all(many(3:1:-2))
if (many(3)%new(1) /= 2 .or. many(2)%new(1) /= 0 .or. many(1)%new(1) /= 13) error stop 'elements'

a = pair(one, many)
b = pair(held, [held, held, held])
!$omp target map(to: a) map(tofrom: b)
b = a
b%others(2) = field(7, [7, 7, 7, 7], [8, 8, 8, 8])
!$omp end target
if (any(b%first%new /= one%new) .or. b%others(1)%new(1) /= 13) error stop 'assignment'
if (b%others(2)%step /= 7 .or. any(b%others(2)%new /= 8)) error stop 'a constructor'

!$omp target teams distribute parallel do lastprivate(one)
do i = 1, 300
  one%step = i
  one%old(:) = i
  one%new(:) = [1, 2, 3, 4] * i
end do
if (one%step /= 300 .or. any(one%new /= [300, 600, 900, 1200])) error stop 'lastprivate'
end
