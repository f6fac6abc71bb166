! A private copy of a `declare target` variable is an ordinary variable, and a task in another
! procedure can take part in the reduction of a global.
module globals
  integer :: scalar = 1, total = 0
  !$omp declare target (scalar)
contains
  subroutine add(i)
    !$omp task in_reduction(+: total) firstprivate(i)
    total = total + i
    !$omp end task
  end subroutine
end module

program private_device_globals
  use globals
  integer :: member, seen
  common /block/ member
  !$omp declare target (/block/)
  !$omp parallel num_threads(2) private(scalar, member, seen)
  scalar = 20; member = 300
  !$omp target map(from: seen)
  seen = scalar + member
  !$omp end target
  if (seen /= 320) error stop 1
  !$omp end parallel

  !$omp parallel do reduction(task, +: total) num_threads(2)
  do i = 1, 10
    call add(i)
  end do
  if (total /= 55) error stop 2

  !$omp target
  !$omp teams distribute reduction(+: total) ! warning: the result in `total` is lost
  do i = 1, 10
    total = total + i
  end do
  !$omp end target
  if (total /= 55) error stop 3
end program
