! A component can be reduced only if it lies in its record, and the loop uses no other.
! devices: cpu
type :: totals
  integer :: count, scale
  integer, allocatable :: bins(:)
end type
type(totals) :: all
!$acc parallel loop reduction(+: all%count)
do i = 1, 10
  all%count = all%count + 1
end do
!$acc parallel loop reduction(+: all%count) ! error: part of a record
do i = 1, 10
  all%count = all%count + all%scale
end do
!$omp parallel do reduction(+: all%bins) ! error: part of a record
do i = 1, 10
  all%bins(1) = all%bins(1) + 1
end do
end
