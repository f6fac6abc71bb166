! A passed internal procedure uses the variables of the call that passed it, wherever it is called.
module closures
  implicit none
  abstract interface
    integer function source(i)
      integer, value :: i
    end function
  end interface
  procedure(source), pointer :: kept
contains
  integer function total(f, n)
    procedure(source) :: f
    integer :: n, i
    total = 0
    do i = 1, n
      total = total + f(i)
    end do
  end function
  integer function shared_total(f)
    procedure(source) :: f
    integer :: i, all
    all = 0
    !$omp parallel do reduction(+: all) num_threads(3)
    do i = 1, 10
      all = all + f(i)
    end do
    shared_total = all
  end function
  ! Each level adds its own number to what the level above it yields.
  recursive integer function nested(level, outer) result(found)
    integer :: level
    procedure(source), optional :: outer
    if (level == 600) then
      found = own(0)
    else
      found = nested(level + 1, own)
    end if
  contains
    recursive integer function own(i)
      integer, value :: i
      own = level + i
      if (present(outer)) own = own + outer(i)
    end function
  end function
  subroutine drive(factor)
    integer :: factor, k, sums(4)
    if (shared_total(scaled) /= 55 * factor) error stop 'other threads'
    call remember()
    if (kept(2) /= 2 * factor .or. .not. associated(kept, scaled)) error stop 'a pointer'
    !$omp parallel do private(factor) num_threads(2)
    do k = 1, 4
      factor = k
      sums(k) = total(scaled, 3)
    end do
    if (any(sums /= [6, 12, 18, 24])) error stop 'a private copy'
    !$omp target teams distribute parallel do private(factor)
    do k = 1, 4
      factor = -k
      sums(k) = through_sibling()
    end do
    if (any(sums /= -[6, 12, 18, 24])) error stop 'a kernel'
  contains
    integer function scaled(i)
      integer, value :: i
      scaled = factor * i
    end function
    integer function through_sibling()
      through_sibling = total(scaled, 3)
    end function
    subroutine remember()
      kept => scaled
    end subroutine
  end subroutine
end module

use closures
integer :: seven = 7
if (nested(1) /= 600 * 601 / 2) error stop 'recursion'
call drive(seven)
end
