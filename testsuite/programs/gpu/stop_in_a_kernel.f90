! A `stop` in a kernel leaves the output of both host and device, and one message with its region.
! fails: device code reached a `stop`
! prints: from the host
program stop_in_a_kernel
  integer :: i
  print *, 'from the host'
  !$acc parallel loop
  do i = 1, 100
    if (i == 70) error stop 3
  end do
end program
