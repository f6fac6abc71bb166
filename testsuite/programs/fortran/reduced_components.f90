! Reductions of components: beside uses of others, allocatable, and behind a pointer.
implicit none
type :: totals
  integer :: count = 0, scale = 3, seen(10) = 0
  integer, allocatable :: bins(:)
  real, pointer :: most
end type
type(totals) :: all, each(2)
integer :: i, k
allocate(all%bins(0:1), source=0)
allocate(all%most, source=0.)

!$omp parallel do reduction(+: all%count, all%bins) reduction(max: all%most)
do i = 1, 10
  all%count = all%count + all%scale
  all%bins(mod(i, 2)) = all%bins(mod(i, 2)) + i
  all%most = max(all%most, real(i))
  all%seen(i) = 1
end do
call expect(1)

!$omp target teams distribute parallel do reduction(+: all%count, all%bins)
do i = 1, 10
  all%count = all%count + all%scale
  all%bins(mod(i, 2)) = all%bins(mod(i, 2)) + i
  all%seen(i) = 2
end do
call expect(2)

!$acc parallel loop reduction(+: all%count, all%bins)
do i = 1, 10
  all%count = all%count + all%scale
  all%bins(mod(i, 2)) = all%bins(mod(i, 2)) + i
  all%seen(i) = 3
end do
call expect(3)

!$acc data copy(all, all%bins)
!$acc parallel
!$acc loop gang reduction(+: all%count, all%bins)
do i = 1, 10
  all%count = all%count + all%scale
  all%bins(mod(i, 2)) = all%bins(mod(i, 2)) + i
  all%seen(i) = 4
end do
!$acc end parallel
!$acc end data
call expect(4)

!$acc parallel loop gang copy(each)
do k = 1, 2
  !$acc loop vector reduction(+: each(k)%count)
  do i = 1, 10
    each(k)%count = each(k)%count + k * each(k)%scale
  end do
end do
if (any(each%count /= [30, 60])) error stop 5
contains
  subroutine expect(rounds)
    integer :: rounds
    if (all%count /= 30 * rounds .or. any(all%bins /= [30, 25] * rounds)) error stop rounds
    if (all%most /= 10 .or. any(all%seen /= rounds)) error stop 10 + rounds
  end subroutine
end
