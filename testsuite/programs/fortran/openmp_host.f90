! OpenMP on the host: `workshare`, threadprivate commons, tasks, and private copies that own memory.
module owners
  implicit none
  integer :: finalised = 0
  type :: buffer
    integer, allocatable :: cells(:)
  contains
    final :: count_final
  end type
  type :: span
    integer :: low = huge(0), high = -huge(0)
  end type
  !$omp declare reduction(widen: span: omp_out = span(min(omp_out%low, omp_in%low), &
  !$omp& max(omp_out%high, omp_in%high)))
contains
  subroutine count_final(self)
    type(buffer), intent(inout) :: self
    !$omp atomic
    finalised = finalised + 1
  end subroutine

  recursive integer function fibonacci(n) result(total)
    integer, intent(in) :: n
    integer :: left, right
    total = n
    if (n < 2) return
    !$omp task shared(left, n)
    left = fibonacci(n - 1)
    !$omp end task
    right = fibonacci(n - 2)
    !$omp taskwait
    total = left + right
  end function
end module

program openmp_host
  !$ use omp_lib
  use owners
  implicit none
  integer :: a(100), b(100), i, total, seed
  type(buffer) :: original
  type(span) :: seen
  common /random/ seed
  !$omp threadprivate(/random/)

  b = [(i, i = 1, 100)]
  !$omp parallel workshare num_threads(3)
  a = 2 * b
  where (a > 100) a = 0
  total = sum(a)
  !$omp end parallel workshare
  if (total /= 2550) error stop 1

  seed = 7
  total = 0
  !$omp parallel num_threads(3) copyin(/random/) reduction(+: total)
  !$ seed = seed + omp_get_thread_num()
  !$omp barrier
  total = seed
  !$omp end parallel
  if (total /= 7 + 8 + 9) error stop 2

  !$omp parallel do reduction(widen: seen)
  do i = 1, 100
    seen = span(min(seen%low, b(i)), max(seen%high, b(i)))
  end do
  if (seen%low /= 1 .or. seen%high /= 100) error stop 3

  !$omp parallel
  !$omp single
  total = fibonacci(12)
  !$omp end single
  !$omp end parallel
  if (total /= 144) error stop 4

  original%cells = [1, 2, 3]
  !$omp parallel num_threads(3) firstprivate(original)
  if (any(original%cells /= [1, 2, 3])) error stop 5
  original%cells = [0]
  !$omp end parallel
  if (any(original%cells /= [1, 2, 3])) error stop 6
  if (finalised /= 3) error stop 7
end program
