! A kernel's C code calls an internal procedure, and a plain one, through the same pointer.
! sources: parts/callers.c
module closures_in_c
  use iso_c_binding
  implicit none
  type, bind(c) :: triple
    real(c_double) :: x, y, z
  end type
  interface
    real(c_double) function sum_mapped(f) bind(c)
      import
      type(c_funptr), value :: f
      !$omp declare target
    end function
    integer(c_int) function without_prototype(f) bind(c)
      import
      type(c_funptr), value :: f
      !$omp declare target
    end function
  end interface
contains
  type(triple) function same(given) bind(c)
    type(triple), value :: given
    !$omp declare target
    same = given
  end function
end module

use closures_in_c
integer :: k, i, found(4)
real(c_double) :: sums(2)
k = 9
!$omp target map(from: sums) map(to: k)
sums(1) = sum_mapped(c_funloc(scaled))
sums(2) = sum_mapped(c_funloc(same))
!$omp end target
if (any(sums /= [54, 6])) error stop 'records by value'
!$omp target teams distribute parallel do private(k) map(from: found)
do i = 1, 4
  k = i
  found(i) = without_prototype(c_funloc(added))
end do
if (any(found /= [11, 12, 13, 14])) error stop 'no prototype'
contains
  type(triple) function scaled(given) bind(c)
    type(triple), value :: given
    !$omp declare target
    scaled = triple(k * given%x, k * given%y, k * given%z)
  end function
  integer(c_int) function added(given) bind(c)
    integer(c_int), value :: given
    !$omp declare target
    added = k + given
  end function
end
