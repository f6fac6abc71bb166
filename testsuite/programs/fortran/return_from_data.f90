! A `return` inside data regions ends them, as their last statement would.
program return_from_data
  use openacc
  implicit none
  integer :: a(4), b(4), stage

  do stage = 1, 4
    a = 0
    b = 0
    if (work(stage) /= stage) error stop 1
    if (acc_is_present(a) .or. acc_is_present(b)) error stop 2
    if (any(a /= 1) .or. any(b /= merge(0, 2, stage == 1))) error stop 3
  end do
contains
  integer function work(stage)
    integer, intent(in) :: stage
    integer, allocatable :: scratch(:)
    integer :: i
    allocate(scratch(4))
    !$acc data copy(a) create(scratch)
    !$acc kernels
    a = 1
    !$acc end kernels
    work = 1
    if (stage == 1) return ! warning: the standards forbid `return` from a data region
    !$omp target data map(b)
    !$omp target
    b = 2
    !$omp end target
    do i = 2, 3
      work = i
      if (stage == i) return
    end do
    !$omp end target data
    !$acc end data
    work = 4
  end function
end program
