module squares
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function sum_of_squares(count) bind(c)
      import
      integer(c_int), value :: count
    end function
  end interface
contains
  integer function own_sum(count)
    integer, intent(in) :: count
    integer :: i, total
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, count
      total = total + i * i
    end do
    own_sum = total
  end function
end module
