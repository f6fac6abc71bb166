! Every form of `atomic` computes what the plain statements would, on the host and on a device.
module forms
  implicit none
contains
  integer function wrong()
    !$omp declare target
    integer :: x, v
    integer(1) :: byte
    real(8) :: r, w
    logical :: flag, won
    wrong = 0; x = 10; byte = 5; r = 1.5d0; flag = .false.
    !$omp atomic
    x = 100 - x
    !$omp atomic update seq_cst
    x = max(3, x, 95)
    !$omp atomic
    flag = flag .neqv. .true.
    if (x /= 95 .or. .not. flag) wrong = 1

    !$omp atomic capture
    v = x
    x = 3
    !$omp end atomic
    !$omp atomic capture
    r = r / 2
    w = r
    !$omp end atomic
    if (v /= 95 .or. x /= 3 .or. w /= 0.75d0) wrong = 2
    !$omp atomic write release
    r = x
    !$omp atomic read acquire
    v = r
    if (v /= 3) wrong = 3

    !$omp atomic compare
    if (x < 8) x = 8
    !$omp atomic compare
    if (byte == 261) byte = 0
    !$omp atomic compare capture
    if (x == 7) then
      x = 1
    else
      v = x
    end if
    !$omp end atomic
    if (x /= 8 .or. v /= 8 .or. byte /= 5) wrong = 4
    !$omp atomic compare capture fail(relaxed)
    won = 8 == x
    if (won) x = 1
    !$omp end atomic
    !$omp atomic compare capture
    if (x == 1) x = 2
    v = x
    !$omp end atomic
    if (.not. won .or. x /= 2 .or. v /= 2) wrong = 5
    ! Zeros are equal, though their bits differ.
    r = -0d0
    !$omp atomic compare
    if (r == 0) r = 1
    if (r /= 1) wrong = 6
  end function
end module

program atomic_forms
  use forms
  integer :: on_device, owner, winners, seen, i
  !$omp target map(from: on_device)
  on_device = wrong()
  !$omp end target
  if (wrong() /= 0 .or. on_device /= 0) error stop 1

  owner = 0; winners = 0
  !$omp target teams distribute parallel do map(owner) reduction(+: winners) private(seen)
  do i = 1, 500
    !$omp atomic compare capture
    seen = owner
    if (owner == 0) owner = i
    !$omp end atomic
    if (seen == 0) winners = winners + 1
  end do
  if (winners /= 1 .or. owner == 0) error stop 2
end program
