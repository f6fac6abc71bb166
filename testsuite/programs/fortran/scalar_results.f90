! Scalars whose new values must leave a kernel.
module scalar_results
  implicit none
  integer :: factor
  common /settings/ factor
  !$acc declare create(/settings/)
contains
  subroutine last_of(values, last)
    integer, intent(in) :: values(40)
    integer, intent(out) :: last
    integer :: i
    !$acc kernels
    do i = 1, 40
      last = values(i) * factor
    end do
    !$acc end kernels
  end subroutine
end module

use scalar_results
implicit none
integer, target :: pointed_at = 1
integer :: i, last, cells(40)

factor = 3
!$acc update device(factor)
call last_of([(i, i = 1, 40)], last)
if (last /= 120) error stop 'an argument'

!$omp target
pointed_at = 2
!$omp end target
if (pointed_at /= 2) error stop 'the target attribute'

!$omp target teams distribute parallel do simd map(from: i, cells)
do i = 1, 40
  cells(i) = i
end do
if (i /= 41) error stop 'the variable of a vector loop'
end
