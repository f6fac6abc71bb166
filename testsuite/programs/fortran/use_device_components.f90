! `use_device` and `use_device_addr` give the device's addresses of allocatable and pointer components.
program use_device_components
  use iso_c_binding
  use openacc
  implicit none
  type vector
    integer, allocatable :: r(:, :)
    integer, pointer, contiguous :: t(:)
    integer :: calls = 0
  end type
  type(vector) :: v
  type(vector), allocatable :: tiles(:)
  integer :: k

  allocate(v%r(4, 0:2), v%t(4), tiles(3))
  allocate(tiles(2)%r(4, 1))
  v%r = 0
  v%t = 0
  tiles(2)%r = 0
  k = 2
  !$acc data copy(v%r, v%t, tiles(k)%r)
  call exchange(v)
  !$omp target data use_device_addr(tiles(k)%r)
  call fill(tiles(k)%r, 7)
  !$omp end target data
  !$acc end data
  if (any(v%r(:, 2) /= 5) .or. any(v%r(:, :1) /= 0) .or. any(v%t /= 6)) error stop 1
  if (v%calls /= 1 .or. any(tiles(2)%r /= 7)) error stop 2
contains
  subroutine exchange(a)
    type(vector) :: a
    !$acc host_data use_device(a%r, a%t)
    call fill(a%r(:, 2), 5)
    call fill(a%t, 6)
    a%calls = a%calls + 1
    !$acc end host_data
  end subroutine

  subroutine fill(column, value)
    integer :: column(4), value, i
    !$acc parallel loop deviceptr(column)
    do i = 1, 4
      column(i) = value
    end do
  end subroutine
end program
