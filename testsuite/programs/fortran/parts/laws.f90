module laws
  implicit none
  type :: law
    integer :: slope = 2
  contains
    procedure :: at, save
  end type
contains
  integer function at(this, i)
    class(law), intent(in) :: this
    integer, intent(in) :: i
    at = this%slope * i
  end function
  ! No device can have this binding, and no kernel calls it.
  subroutine save(this, unit)
    class(law), intent(in) :: this
    integer, intent(in) :: unit
    write(unit) this%slope
  end subroutine
  subroutine evaluate(this, values)
    class(law), intent(in) :: this
    integer, intent(out) :: values(4)
    integer :: i
    !$omp target teams distribute parallel do map(to: this) map(from: values)
    do i = 1, 4
      values(i) = this%at(i)
    end do
  end subroutine
end module
