# Neither `associate` nor a temporary keeps a loop of `kernels` from the gangs. What does is named.
cat >grid.f90 <<'END'
module grids
  type :: grid
    real, allocatable :: u(:)
    real :: step = 2
  end type
contains
  subroutine advance(self, n)
    class(grid) :: self
    !$acc kernels copy(self%u)
    associate (u => self%u, step => self%step)
      do i = lbound(u, 1), ubound(u, 1)
        u(i) = step * i
      end do
      u = u + 1
    end associate
    self%u(1:n) = self%u(0:n - 1) + self%u(2:n + 1)
    !$acc end kernels
  end subroutine
end module
use grids
type(grid) :: g
allocate(g%u(0:999))
call advance(g, 998)
if (any(g%u(1:998) /= [(4 * i + 2, i = 1, 998)])) error stop 1
end
END
ferry -fopenacc -Werror --offload-arch=emu32 --explain grid.f90 -o grid >explained 2>&1
[[ $(grep -c 'gang vector' explained) == 3 ]]
./grid

printf '%s\n' 'real a(999)' '!$acc kernels' '10 a = a + 1' 'if (a(1) < 3) goto 10' '!$acc end kernels' end >jumps.f90
prints 'runs in one gang, as its block has a label' ferry -fopenacc -c jumps.f90
