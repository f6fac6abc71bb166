module matrices
  implicit none
  private
  public :: matrix, labelled, unit_matrix
  integer, parameter :: single = kind(1.0)

  type :: matrix(k, n)
    integer, kind :: k = single
    integer, len :: n = 2
    real(k) :: cells(n, n) = 0.0_single
  contains
    procedure, private :: usual_trace, fine_trace
    generic :: trace => usual_trace, fine_trace
  end type

  type, extends(matrix) :: labelled(letters)
    integer, len :: letters
    character(letters) :: label
  end type
contains
  real function usual_trace(m)
    class(matrix), intent(in) :: m
    usual_trace = m%cells(1, 1) + m%cells(2, 2)
  end function

  real(8) function fine_trace(m)
    class(matrix(8, 3)), intent(in) :: m
    integer :: i
    fine_trace = sum([(m%cells(i, i), i = 1, m%n)])
  end function

  type(matrix(8, 3)) function unit_matrix() result(m)
    integer :: i
    forall (i = 1:3) m%cells(i, i) = 1
  end function
end module
