! flags: -stdpar -gpu=mem:separate -Werror
! Records, pointers, polymorphic objects and strided arguments in loops that a device runs.
module shapes
  implicit none
  type inner
    integer, allocatable :: id(:)
  end type
  type outer
    type(inner) :: parts(2)
    real :: mass = 0
  end type
  type node
    integer :: value = 0
    type(node), pointer :: next
    real, pointer :: row(:)
    real, pointer :: unused(:)
  end type
  type base
    integer :: factor = 2
  contains
    procedure :: apply => scaled
  end type
  type, extends(base) :: extension
    integer :: terms(4) = 0
    integer, allocatable :: more(:)
    real, pointer :: six
  contains
    procedure :: apply => raised
  end type
  type box
    class(base), allocatable :: content
  end type
contains
  pure integer function scaled(self, x)
    class(base), intent(in) :: self
    integer, intent(in) :: x
    scaled = self%factor * x
  end function

  pure integer function raised(self, x)
    class(extension), intent(in) :: self
    integer, intent(in) :: x
    raised = self%terms(1) + self%more(2) + x + int(self%six) - 6
  end function

  pure integer function sum_of(first, steps)
    type(node), intent(in) :: first
    integer, intent(in) :: steps
    sum_of = first%value
    if (steps > 0) sum_of = sum_of + first%next%value + first%next%next%value
  end function

  subroutine extend(x)
    class(base) :: x
    integer :: k
    do concurrent (k = 1:4)
      select type (x)
      type is (extension)
        x%terms(k) = x%more(2) * k
      end select
    end do
  end subroutine

  subroutine number(p)
    real, intent(out) :: p(:, :)
    integer :: j, k
    do concurrent (j = 1:size(p, 1), k = 1:size(p, 2))
      p(j, k) = j + 10 * k
    end do
  end subroutine
end module

program records
  use shapes
  implicit none
  integer, parameter :: n = 40
  type(outer) :: x(n), y(n)
  type(node), target :: ring(n), view
  type(node), pointer :: walker
  type(extension) :: e
  type(box) :: boxes(n)
  real, target :: rows(3, n)
  real :: grid(4, 6)
  integer :: i, r(n)

  do i = 1, n
    y(i) = outer([inner([i, -i]), inner([3])], i)
  end do
  ! The first time, the host must allocate. The second time, the shapes agree.
  do concurrent (i = 1:n)
    x(i) = y(i)
  end do
  y(7)%parts(1)%id(2) = 99
  do concurrent (i = 1:n)
    x(i) = y(i)
    y(i)%parts(2)%id = x(i)%parts(2)%id + i
  end do
  if (x(7)%parts(1)%id(2) /= 99 .or. x(n)%mass /= n .or. y(5)%parts(2)%id(1) /= 8) error stop 1
  do concurrent (i = 1:n)
    x(i)%parts(2)%id = y(i)%parts(1)%id
  end do
  if (any(x(3)%parts(2)%id /= [3, -3])) error stop 2

  do i = 1, n
    ring(i)%next => ring(1 + mod(i, n))
    ring(i)%row => rows(3:1:-1, i)
  end do
  do concurrent (i = 1:n)
    ring(i)%next%value = i
    ring(i)%row(:) = [1, 2, i]
  end do
  if (ring(1)%value /= n .or. any(rows(:, 9) /= [9, 2, 1])) error stop 3
  do concurrent (i = 1:n) local(walker)
    walker => ring(i)%next%next
    r(i) = sum_of(walker, 1)
  end do
  if (r(1) /= 2 + 3 + 4) error stop 4

  ! The record is absent, and its target is present.
  view%row => rows(2, :)
  !$omp target data map(from: rows)
  !$omp target
  rows = 6
  !$omp end target
  do concurrent (i = 1:n)
    view%row(i) = view%row(i) + i
  end do
  !$omp end target data
  if (any(rows(:, 4) /= [6, 10, 6])) error stop 5

  e%more = [0, 5]
  e%six => rows(1, 1)
  call extend(e)
  if (any(e%terms /= [5, 10, 15, 20])) error stop 6
  do i = 1, n
    if (mod(i, 2) == 0) allocate (boxes(i)%content, source=e)
    if (mod(i, 2) == 1) allocate (base :: boxes(i)%content)
  end do
  do concurrent (i = 1:n)
    r(i) = boxes(i)%content%apply(i)
  end do
  if (any(r(1:4) /= [2, 12, 6, 14])) error stop 7

  grid = 0
  call number(grid(4:1:-1, 6:1:-2))
  if (any(grid(:, 2) /= [34, 33, 32, 31]) .or. any(grid(:, 3) /= 0)) error stop 8
end program
