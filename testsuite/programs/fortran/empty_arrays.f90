! An array with no elements is present everywhere.
program empty_arrays
  use openacc
  implicit none
  type :: neighbour
    real, allocatable :: halo(:, :)
  end type
  type(neighbour) :: left
  real, allocatable :: halo(:)
  real :: fixed(0)
  integer :: runs

  allocate(halo(0), left%halo(3, 0))
  runs = 0
  !$acc enter data copyin(halo, fixed, left, left%halo)
  if (.not. acc_is_present(halo)) error stop 1
  !$acc serial present(halo, fixed, left%halo) copy(runs)
  runs = runs + 1 + size(halo) + size(fixed) + size(left%halo)
  !$acc end serial
  !$acc kernels default(present)
  halo = 1
  !$acc end kernels
  !$acc update self(halo, fixed, left%halo)
  call exchange(halo, halo, 0)
  !$omp target map(present, alloc: halo) map(runs)
  runs = runs + 1 + size(halo)
  !$omp end target
  !$acc exit data delete(halo, fixed, left%halo, left)
  if (runs /= 3) error stop 2
  deallocate(halo)
contains
  subroutine exchange(shaped, sized, n)
    integer, intent(in) :: n
    real :: shaped(:), sized(n)
    !$acc data present(shaped, sized)
    !$acc host_data use_device(shaped, sized)
    runs = runs + 1 + size(shaped) + size(sized)
    !$acc end host_data
    !$acc end data
  end subroutine
end program
