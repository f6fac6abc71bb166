! Queued work takes the host's values as they are when it is met, and copies back none that it only reads.
module clock
  integer :: step
end module

program async_values
  use clock
  implicit none
  integer :: total(8), table(8), grid(2, 8), i, k
  integer, allocatable :: inbox(:)
  integer, volatile :: spin
  total = 0
  allocate(inbox(8))
  !$acc data copy(total) create(grid)
  !$acc serial async
  do i = 1, 300000
    spin = i
  end do
  !$acc end serial
  do k = 1, 50
    step = k; inbox = k; table = k; grid = k
    !$acc update device(grid(1, :)) async
    !$acc kernels async
    do i = 1, 8
      total(i) = total(i) + step + inbox(i) + table(i) + grid(1, i)
    end do
    !$acc end kernels
  end do
  step = -1; inbox = -1; table = -1
  !$acc wait
  !$acc end data
  if (any(total /= 4 * 1275)) error stop 1
  if (step /= -1 .or. any(inbox /= -1) .or. any(table /= -1)) error stop 2
end program
