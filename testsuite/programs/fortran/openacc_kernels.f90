! flags: -stdpar -gpu=mem:separate
! OpenACC's constructs on Fortran's arrays and derived types, and `do concurrent`.
module state
  implicit none
  real(8), allocatable :: heights(:)
  !$acc declare create(heights)
  type :: field
    real(8), allocatable :: values(:, :)
  end type
contains
  real(8) function height(i)
    !$acc routine seq
    integer, value :: i
    height = heights(i)
  end function
end module

program openacc_kernels
  use openacc
  use state
  implicit none
  integer, parameter :: n = 40
  type(field) :: f
  real(8) :: sums(n), total, partial
  integer :: i, j

  allocate (heights(n), f%values(0:n - 1, n))
  heights(:) = [(i, i = 1, n)]
  !$acc update device(heights)
  !$acc enter data copyin(f) create(f%values)
  if (.not. acc_is_present(f%values)) error stop 1

  !$acc parallel loop collapse(2) present(f) async(1)
  do j = 1, n
    do i = 0, n - 1
      f%values(i, j) = height(j) + i
    end do
  end do
  !$acc kernels present(f) async(1)
  f%values(:, :) = 2 * f%values
  !$acc end kernels
  !$acc wait

  !$acc parallel loop gang private(partial) present(f) copyout(sums)
  do j = 1, n
    partial = 0
    !$acc loop vector reduction(+: partial)
    do i = 0, n - 1
      partial = partial + f%values(i, j)
    end do
    sums(j) = partial
  end do
  if (any(sums /= [(2 * n * j + n * (n - 1), j = 1, n)])) error stop 2

  !$acc exit data copyout(f%values) delete(f)
  if (acc_is_present(f%values) .or. f%values(3, 5) /= 16) error stop 3

  total = 0
  do concurrent (j = 1:n, i = 0:n - 1, i /= 0) local(partial) reduce(+: total)
    partial = f%values(i, j) - f%values(0, j)
    total = total + partial
  end do
  if (total /= n * n * (n - 1)) error stop 4
  deallocate (heights)
end program
