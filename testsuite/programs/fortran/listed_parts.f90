! Substrings and a part of each element as list items, and the mappers that a procedure declares.
! env: FERRY_SANITIZE_IGNORE=stale
module parts
  type :: cell
    real :: charge = 1, mass = 2
    integer :: kind = 3, links(2) = 0
    character(3) :: tag = 'abc'
  end type
  type :: span
    integer, pointer :: values(:)
  end type
  type :: mesh
    type(span) :: edge
    type(span), allocatable :: faces(:)
    integer :: size = 0
  end type
end module

use parts
implicit none
type(cell) :: cells(6)
character(8) :: word
character(:), allocatable :: line
complex :: waves(4)
integer :: i

!$omp target teams distribute parallel do map(tofrom: cells%mass)
do i = 1, 6
  cells(i)%mass = cells(i)%mass * i
  cells(i)%charge = -1
end do
if (any(cells%mass /= [(2 * i, i = 1, 6)]) .or. any(cells%charge /= 1)) error stop 1

waves = (1, 2)
!$acc enter data copyin(cells, waves)
cells%kind = 7
cells%charge = 9
!$acc update device(cells(2:5)%kind)
!$acc parallel loop present(cells%mass)
do i = 1, 6
  cells(i)%mass = cells(i)%kind + cells(i)%charge
  cells(i)%charge = 0
  if (i <= 4) waves(i) = (5, 6)
end do
!$acc update self(waves%im)
!$acc exit data copyout(cells%mass) delete(waves)
if (any(cells%mass /= [4, 8, 8, 8, 8, 4]) .or. any(cells%charge /= 9)) error stop 2
if (any(waves /= (1, 6))) error stop 3

!$acc parallel loop copy(cells(2:3)%links(2), cells(2:3)%tag(2:2))
do i = 2, 3
  cells(i)%links = i
  cells(i)%tag = 'XYZ'
end do
if (any(cells(3)%links /= [0, 3]) .or. cells(2)%tag /= 'aYc') error stop 6

word = 'abcdefgh'
line = 'abcdefgh'
!$omp target map(tofrom: word(3:5))
word(3:4) = word(5:5) // 'X'
!$omp end target
!$acc data copyin(line, word)
!$acc serial
line(:) = '12345678'
word(7:) = '!?'
!$acc end serial
!$acc update self(line(2:3), word(8:))
!$acc end data
if (word /= 'abeXefg?' .or. line /= 'a23defgh') error stop 4
call through_components
contains
  subroutine through_components
    !$omp declare mapper(span :: s) map(s, s%values)
    type(mesh) :: m
    allocate(m%edge%values(2), source=1)
    allocate(m%faces(1))
    allocate(m%faces(1)%values(2), source=10)
    !$omp target map(m)
    m%edge%values = m%edge%values + m%faces(1)%values
    m%size = 2
    !$omp end target
    !$omp target
    m%faces(1)%values = m%edge%values * m%size
    !$omp end target
    if (any(m%edge%values /= 11) .or. any(m%faces(1)%values /= 22)) error stop 5
  end subroutine
end
