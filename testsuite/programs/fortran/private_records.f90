! A private record has its components allocated as the original has, and its default values.
module private_records
  implicit none
  type :: workspace
    integer :: uses = 7
    real, allocatable :: buffer(:), spare(:)
  end type
contains
  subroutine on_host(sums, work)
    real :: sums(8)
    type(workspace), optional :: work
    integer :: i
    !$omp parallel do private(work)
    do i = 1, 8
      if (allocated(work%spare) .or. lbound(work%buffer, 1) /= -1) error stop 'allocation'
      work%buffer(:) = i
      sums(i) = sum(work%buffer) + work%uses
    end do
  end subroutine
end module

use private_records
implicit none
type(workspace) :: work
real :: sums(8), one
integer :: i

allocate(work%buffer(-1:2), source=0.0)
work%uses = 1
call on_host(sums, work)
if (any(sums /= [(4 * i + 7, i = 1, 8)])) error stop 'host'

!$omp target teams distribute parallel do private(work) map(from: sums)
do i = 1, 8
  work%buffer(:) = 2 * i
  sums(i) = sum(work%buffer) + work%uses
end do
if (any(sums /= [(8 * i + 7, i = 1, 8)])) error stop 'threads of a device'

!$omp target private(work) map(from: one)
work%buffer(:) = 3
one = sum(work%buffer) + work%uses
!$omp end target
if (one /= 19 .or. any(work%buffer /= 0) .or. work%uses /= 1) error stop 'a kernel'
end
