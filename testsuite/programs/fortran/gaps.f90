! Maps and reductions of arrays with gaps or negative strides touch exactly the elements.
module gaps
  implicit none
  type :: window
    integer, pointer :: at(:, :)
  end type
contains
  subroutine number(x)
    integer, intent(out) :: x(:)
    integer :: i
    !$acc parallel loop copyout(x)
    do i = 1, size(x)
      x(i) = i
    end do
  end subroutine
  subroutine add(x, y)
    integer :: x(:), y(:), i
    !$omp target teams distribute parallel do map(to: y)
    do i = 1, size(x)
      x(i) = x(i) + y(i)
    end do
  end subroutine
  subroutine keep(x)
    integer :: x(:)
    !$acc enter data copyin(x)
  end subroutine
  subroutine fetch(x)
    integer :: x(:)
    !$acc exit data copyout(x)
  end subroutine
  subroutine tally(x)
    integer :: x(:, :), i
    !$omp parallel do reduction(+: x) num_threads(3)
    do i = 1, 10
      x(1, :) = x(1, :) + 1
    end do
    !$omp target teams distribute parallel do reduction(+: x)
    do i = 1, 1000
      x(2, 2) = x(2, 2) + 1
    end do
  end subroutine
end module

use gaps
implicit none
integer, target :: a(4, 6)
integer :: wanted(4, 6), i, j, k, n
integer, pointer :: view(:, :)
type(window) :: one, other

a = -1
wanted = -1
call number(a(2, :))
call number(a(4, 6:1:-2))
wanted(2, :) = [1, 2, 3, 4, 5, 6]
wanted(4, 6:1:-2) = [1, 2, 3]
call compare('copyout')
call add(a(1, :), a(2, 6:1:-1))
wanted(1, :) = [5, 4, 3, 2, 1, 0]
call compare('rows that interleave')

call keep(a(1, :))
call keep(a(2, :))
a(3, 3) = 33
call add(a(3, :), a(2, :))
call add(a(1, 2:4), a(2, 1:3))
call fetch(a(2, :))
call fetch(a(1, :))
wanted(3, 3) = 33
wanted(3, :) = wanted(3, :) + wanted(2, :)
wanted(1, 2:4) = wanted(1, 2:4) + [1, 2, 3]
call compare('rows that stay')

!$omp parallel do num_threads(4)
do k = 1, 4
  do i = 1, 20
    call add(a(k, :), [1, 1, 1, 1, 1, 1])
  end do
end do
wanted = wanted + 20
call compare('threads')

n = 3
!$acc data create(a(2:n, 2:5))
!$acc parallel loop collapse(2)
do j = 2, 4, 2
  do i = 2, n
    a(i, j) = i * j
  end do
end do
!$acc update self(a(2:n, 2:4:2))
!$acc end data
wanted(2:3, 2:4:2) = reshape([4, 6, 8, 12], [2, 2])
call compare('a box')

view => a(4:1:-3, ::5)
!$omp target firstprivate(n)
view = view + n
!$omp end target
wanted(4:1:-3, ::5) = wanted(4:1:-3, ::5) + 3
call compare('a pointer')

one%at => a(1:3:2, 6:1:-1)
other%at => a(2:4:2, 6:1:-1)
!$acc data copy(one%at(2:2, 1:3), other%at(2:2, 1:3))
!$acc serial
one%at(2, 1) = 5
other%at(2, 3) = 6
!$acc end serial
!$acc end data
wanted(3, 6) = 5
wanted(4, 4) = 6
call compare('components whose first elements are absent')

call tally(a(3:1:-2, 2::3))
wanted(3, 2::3) = wanted(3, 2::3) + 10
wanted(1, 5) = wanted(1, 5) + 1000
call compare('reduced arguments')
!$acc parallel loop reduction(+: a(2:n, 3:6))
do i = 1, 800
  a(2 + mod(i, 2), 3 + mod(i / 2, 4)) = a(2 + mod(i, 2), 3 + mod(i / 2, 4)) + 1
end do
wanted(2:3, 3:6) = wanted(2:3, 3:6) + 100
call compare('a reduced box')
contains
  subroutine compare(what)
    character(*) :: what
    if (any(a /= wanted)) error stop what
  end subroutine
end
