! A division that a test guards is not done early, where it would trap.
! flags: -ffpe-trap=zero,invalid
real :: a(64), b(64)
a = [(mod(i + command_argument_count(), 2), i = 1, 64)]
do i = 1, 64
  b(i) = 0
  if (a(i) /= 0) b(i) = 1 / a(i)
end do
if (sum(b) /= 32) error stop 1
end
