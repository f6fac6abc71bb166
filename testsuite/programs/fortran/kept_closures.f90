! A pointer to an internal procedure that is taken in a construct lasts as long as the host's call.
module kept_closures
  implicit none
  abstract interface
    integer function source()
    end function
  end interface
  procedure(source), pointer :: kept
  integer :: seen(0:3) = -1
contains
  subroutine register(f)
    procedure(source) :: f
    kept => f
  end subroutine
  integer function apply(f)
    procedure(source) :: f
    apply = f()
  end function
  subroutine constructs(k)
    integer :: k, mine, i, sums(4)
    mine = 100
    !$omp parallel num_threads(2)
    !$omp single
    !$omp task shared(k)
    kept => both
    !$omp end task
    !$omp end single
    !$omp end parallel
    call check('a task')

    !$omp parallel default(none) private(mine) shared(k) num_threads(3)
    mine = 5
    !$omp single
    call register(both)
    !$omp end single
    if (apply(both) /= k + 5) error stop 'a private copy'
    !$omp end parallel
    call check('an argument')

    !$omp parallel do private(mine) num_threads(2)
    do i = 1, 4
      mine = i
      if (i == 2) kept => both
      sums(i) = apply(both)
    end do
    if (any(sums /= k + [1, 2, 3, 4])) error stop 'iterations'
    call check('an iteration')

    call in_sibling()
    call check('a sibling')
  contains
    integer function both()
      both = k + mine
    end function
    subroutine in_sibling()
      !$omp taskloop firstprivate(mine)
      do i = 1, 4
        if (i == 3) call register(both)
      end do
    end subroutine
    subroutine check(what)
      character(*) :: what
      if (.not. associated(kept, both)) error stop what
      if (kept() /= k + 100) error stop what
      nullify(kept)
    end subroutine
  end subroutine
  ! Each task has copies of all that it uses, and outlives the call that made it.
  recursive subroutine spawn(level, outer)
    integer, value :: level
    procedure(source), optional :: outer
    if (present(outer)) then
      if (outer() /= level - 1 .or. apply(own) /= level) error stop 'two calls of one host'
    end if
    if (level > 3) return
    !$omp task firstprivate(level)
    seen(level) = apply(own)
    call spawn(level + 1, own)
    !$omp end task
  contains
    integer function own()
      own = level
    end function
  end subroutine
end module

use kept_closures
call constructs(42)
!$omp parallel num_threads(2)
!$omp single
call spawn(0)
call constructs(7)
!$omp end single
!$omp end parallel
if (any(seen /= [0, 1, 2, 3])) error stop 'tasks that outlive their host'
end
