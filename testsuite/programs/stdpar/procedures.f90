! flags: -stdpar -gpu=mem:separate -Werror
! sources: parts/physics.f90
! Pure procedures run on the device wherever they are defined, with the host's values of the
! variables that they read. `-Werror` fails the build if a loop stays on the host.
module near
  implicit none
  real :: offset = 1
contains
  pure real function shifted(x)
    real, intent(in) :: x
    shifted = x + offset
  end function
end module

program procedures
  use near
  use physics
  implicit none
  interface
    pure real function from_common(x)
      real, intent(in) :: x
    end function
  end interface
  integer, parameter :: n = 300
  real :: a(n), b(n), large(20000), gain, t, u, bias
  common /settings/ bias
  type(cell) :: cells(n)
  integer :: i

  a = [(i, i = 1, n)]
  large = 3
  gain = 2
  offset = 5
  do concurrent (i = 1:n)
    b(i) = shifted(amplified(a(i), i))
  end do
  if (any(b /= 2 * a + 3 + 5)) error stop 1

  call set_up([10., 20., 30.])
  bias = 7
  do concurrent (i = 1:n)
    b(i) = weighted(a(i), 1 + mod(i, 3)) + from_common(1.)
  end do
  if (any(b /= [(a(i) * 10 * (1 + mod(i, 3)) + 4 + 8, i = 1, n)])) error stop 2

  ! The values are those of each launch.
  call set_up([1., 1., 1., 1.])
  do concurrent (i = 1:n)
    t = a(i)
    call split(t, u)
    b(i) = weighted(u, 4)
  end do
  if (any(b /= a / 2 + 4)) error stop 3

  do i = 1, n
    cells(i)%v = [real :: i, -i]
  end do
  do concurrent (i = 1:n)
    call double(cells(i))
  end do
  if (any([(cells(i)%v(2), i = 1, n)] /= -2 * a)) error stop 4

  ! What an iteration allocates for itself is no concern of the host's.
  do concurrent (i = 1:n)
    block
      real, allocatable :: own(:)
      call make(own, 1 + mod(i, 4))
      b(i) = size(own)
    end block
  end do
  if (any(b /= [(1 + mod(i, 4), i = 1, n)])) error stop 5
contains
  elemental real function amplified(x, i)
    real, intent(in) :: x
    integer, intent(in) :: i
    amplified = gain * x + large(i)
  end function
end program
