! `-stdpar` makes allocatables managed, so they have one copy, however deep they lie.
! flags: -stdpar
module fields
  implicit none
  type :: patch
    real, allocatable :: v(:)
    real, pointer :: fixed(:) => null()
  end type
  real, allocatable :: resident(:)
  !$acc declare create(resident)
contains
  real function element(i)
    !$acc routine seq
    integer, value :: i
    element = resident(i)
  end function
end module

program allocatables
  use fields
  implicit none
  type(patch), allocatable :: patches(:)
  real, allocatable :: a(:)
  real, target :: table(3) = 0
  integer :: i

  allocate(patches(3), resident(2:4))
  resident = [1, 2, 3]
  a = [0, 0, 0]
  do i = 1, 3
    patches(i)%v = [real :: i, 0]
  end do
  !$acc data copyin(a)
  !$acc parallel loop present(a, patches)
  do i = 1, 3
    a(i) = patches(i)%v(1) + element(i + 1)
  end do
  if (any(a /= [2, 4, 6])) stop 1
  a = a + 1
  do concurrent (i = 1:3)
    patches(i)%v(2) = a(i)
  end do
  !$acc end data
  if (patches(3)%v(2) /= 7) stop 2

  ! A managed record that points at ordinary memory.
  patches(2)%fixed => table
  do concurrent (i = 1:3)
    patches(2)%fixed(i) = patches(i)%v(2)
  end do
  if (any(table /= [3, 5, 7]) .or. .not. associated(patches(2)%fixed, table)) stop 3
  deallocate(patches, resident)
end program
