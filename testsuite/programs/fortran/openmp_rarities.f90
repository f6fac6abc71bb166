! Allocators, pointers under `atomic`, routines as arguments, and renamed reductions, on the host.
module renamed
  intrinsic :: min
end module

use omp_lib
use iso_c_binding
use renamed, least => min
implicit none
integer, target :: one = 1, two = 2
integer, pointer :: found => null(), earlier
integer :: a(10), i, k
procedure(), pointer :: setter

call allocators

!$omp parallel private(earlier)
!$omp atomic write
found => one
!$omp barrier
!$omp atomic capture
earlier => found
found => two
!$omp end atomic
if (.not. (associated(earlier, one) .or. associated(earlier, two))) error stop 1
!$omp end parallel
if (.not. associated(found, two)) error stop 2

setter => omp_set_num_threads
call setter(2)
if (asked(omp_get_max_threads) /= 2) error stop 3
call apply(omp_set_num_threads, 3)
if (omp_get_max_threads() /= 3) error stop 4

!$omp begin metadirective when(user={condition(.true.)}: parallel)
!$omp metadirective when(construct={parallel}: do)
do i = 1, 10
  a(i) = omp_get_num_threads()
end do
!$omp end metadirective
if (any(a /= 3)) error stop 5
! With no `begin` around it, a plain one may have an end.
a = 0
!$omp metadirective when(user={condition(.true.)}: parallel do)
do i = 1, 10
  a(i) = omp_get_num_threads()
end do
!$omp end metadirective
if (any(a /= 3)) error stop 50

k = 99
!$omp parallel do reduction(least: k)
do i = 5, 20
  k = least(k, i)
end do
if (k /= 5) error stop 6
contains
  subroutine apply(routine, count)
    external :: routine
    integer :: count
    call routine(count)
  end subroutine

  integer function asked(routine)
    integer, external :: routine
    asked = routine()
  end function

  subroutine allocators
    real(8), target :: big(100000)
    real, allocatable, target :: x(:), y(:), z(:)
    integer(omp_allocator_handle_kind) :: paged, small
    integer :: status
    !$omp allocate(big) align(4096)
    !$omp allocate(x) align(1024)
    !$omp allocate align(512)
    allocate(x(10), y(10))
    big = 1
    if (sum(big) /= 100000 .or. offset(c_loc(big), 4096) /= 0) error stop 11
    if (offset(c_loc(x), 1024) /= 0 .or. offset(c_loc(y), 512) /= 0) error stop 12
    paged = omp_init_allocator(omp_default_mem_space, 1, [omp_alloctrait(omp_atk_alignment, 8192)])
    small = omp_init_allocator(omp_default_mem_space, 2, &
      [omp_alloctrait(omp_atk_pool_size, 1000), omp_alloctrait(omp_atk_fallback, omp_atv_null_fb)])
    !$omp allocators allocate(small: z)
    allocate(z(1000), stat=status)
    if (status == 0 .or. allocated(z)) error stop 13
    !$omp allocators allocate(allocator(paged): z)
    allocate(z(3), source=2.)
    !$omp end allocators
    if (offset(c_loc(z), 8192) /= 0 .or. sum(z) /= 6) error stop 14
  end subroutine

  integer function offset(address, bytes)
    type(c_ptr) :: address
    integer :: bytes
    offset = int(mod(transfer(address, 0_8), int(bytes, 8)))
  end function
end
