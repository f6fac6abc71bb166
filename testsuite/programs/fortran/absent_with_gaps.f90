! A routine that updates an array with gaps needs it to be present.
! devices: cpu
! fails: `m(2, :)` is not on the device
use openacc
integer :: m(3, 4) = 0
call acc_copyin(m(1, :))
call acc_update_self(m(2, :))
end
