! Private copies and last values that depend on what a variable is.
module copies
  use omp_lib
  implicit none
contains
  integer function doubled(x)
    !$omp declare simd (doubled)
    integer, intent(in) :: x
    doubled = 2 * x
  end function

  subroutine spawn(size_seen)
    integer :: size_seen
    integer, allocatable :: own(:)
    allocate(own(5))
    !$omp task private(own) shared(size_seen)
    size_seen = size(own)
    !$omp end task
  end subroutine
end module

program openmp_copies
  use copies
  implicit none
  integer(omp_depend_kind), pointer :: handle
  integer :: i, j, cells(20), faults, seen
  integer, pointer :: mine(:)
  common /per_thread/ mine
  !$omp threadprivate(/per_thread/)

  faults = 0
  !$omp parallel num_threads(3)
  !$omp do lastprivate(i)
  do i = 1, 20
    cells(i) = doubled(i)
  end do
  !$omp do
  do i = 1, 5
    cells(i) = 1
  end do
  !$omp do simd
  do j = 1, 10
    cells(j) = 0
  end do
  !$omp end parallel
  if (i /= 21 .or. j /= 11) error stop 'the last value of a loop inside a region'

  !$omp parallel num_threads(3) reduction(+: faults)
  allocate(mine(omp_get_thread_num() + 1))
  !$omp barrier
  if (size(mine) /= omp_get_thread_num() + 1) faults = faults + 1
  !$omp end parallel
  if (faults /= 0) error stop 'a pointer in a common block'

  allocate(handle)
  !$omp parallel num_threads(2)
  !$omp single
  call spawn(seen)
  !$omp taskwait
  !$omp depobj(handle) depend(inout: seen)
  !$omp task depend(depobj: handle)
  seen = seen * 2
  !$omp end task
  !$omp taskwait depend(in: seen)
  !$omp depobj(handle) destroy
  !$omp end single
  !$omp end parallel
  !$2 is a comment, since no blank follows the sentinel
  if (seen /= 10) error stop 'tasks'
end program
