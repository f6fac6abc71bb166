! OpenACC's data routines move exactly the elements of an array with gaps.
! env: FERRY_SANITIZE_IGNORE=stale
module routines_with_gaps
  use openacc
  implicit none
contains
  subroutine bring(a)
    integer :: a(:)
    call acc_copyin(a)
  end subroutine
  subroutine bring_any(a)
    type(*) :: a(..)
    call acc_copyin(a)
    if (.not. acc_is_present(a)) error stop 'an assumed rank is absent'
  end subroutine
  subroutine fetch_any(a)
    integer :: a(..)
    call acc_copyout(a)
  end subroutine
  subroutine add(a, amount)
    integer :: a(:), amount, j
    !$acc parallel loop present(a)
    do j = 1, size(a)
      a(j) = a(j) + amount
    end do
  end subroutine
end module

use routines_with_gaps
implicit none
integer :: m(3, 4), v(5)
m = 1
call bring(m(2, :))
if (.not. acc_is_present(m(2, :)) .or. .not. acc_is_present(m(2, ::2))) error stop 'present'
if (acc_is_present(m(1, :)) .or. acc_is_present(m(2:3, :))) error stop 'the gaps are present'
call add(m(2, :), 1)
m(1, :) = 7
call acc_update_self(m(2, ::2))
if (any(m(2, :) /= [2, 1, 2, 1]) .or. any(m(1, :) /= 7)) error stop 'update self'
m(2, :) = 10
call acc_update_device_async(m(2, :), 1)
call acc_wait(1)
call add(m(2, :), 1)
call acc_create(m(2, :))
call acc_copyout(m(2, :))
if (any(m(2, :) /= 10)) error stop 'two references'
call acc_copyin(m(2, :))
call acc_copyout_finalize(m(2, :))
if (any(m(1, :) /= 7) .or. any(m(2, :) /= 11) .or. any(m(3, :) /= 1)) error stop 'copyout'
if (acc_is_present(m(2, :))) error stop 'finalize'

v = [1, 2, 3, 4, 5]
call bring(v(5:1:-2))
call add(v(5:1:-2), 10)
call acc_update_self(v(3:1:-2))
call acc_delete(v(5:1:-2))
if (any(v /= [11, 2, 13, 4, 5]) .or. acc_is_present(v(::2))) error stop 'a negative stride'

m = 1
call bring_any(m)
call add(m(:, 4), 1)
call fetch_any(m)
call bring_any(m(2, :))
call add(m(2, :), 10)
m(1, 1) = 5
call fetch_any(m(2, :))
call bring_any(v(2))
call add(v(2:2), 1)
call fetch_any(v(2))
if (sum(m) /= 59 .or. m(2, 4) /= 12 .or. v(2) /= 3) error stop 'assumed rank'
end
