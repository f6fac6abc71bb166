# Array statements in a kernel need no heap, even with a function from another file.
cat >state.f90 <<'END'
module state
  real(8), allocatable :: t(:, :), q(:, :)
contains
  elemental real(8) function doubled(x)
    !$omp declare target
    real(8), intent(in) :: x
    doubled = 2 * x
  end function
end module
END
cat >main.f90 <<'END'
use state
allocate(t(60, 60), q(60, 60), source=1d0)
!$omp target teams distribute parallel do
do j = 1, 60
  q(:, j) = doubled(t(:, j))
end do
!$omp target
t = matmul(q, q)
!$omp end target
if (any(t /= 240)) error stop 1
end
END
ferry -fopenmp -O2 --offload-arch=emu32,sm_90 -c state.f90
ferry -fopenmp -O2 --offload-arch=emu32 main.f90 state.o -o main
FERRY_HEAP_BYTES=256 ./main
