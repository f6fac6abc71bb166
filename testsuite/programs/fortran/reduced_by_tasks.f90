! Tasks and scans reduce an argument that has gaps.
integer :: a(2, 3), sums(10)
a = 0
call add(a(1, 3:1:-1))
if (any(a(1, :) /= [30, 30, 40]) .or. any(a(2, :) /= 0) .or. sums(4) /= 34) error stop 1
contains
  subroutine add(x)
    integer :: x(:), i
    !$omp parallel num_threads(3)
    !$omp single
    !$omp taskloop reduction(+: x)
    do i = 1, 10
      x = x + 1
    end do
    !$omp taskgroup task_reduction(+: x)
    do i = 1, 10
      !$omp task in_reduction(+: x)
      x = x + 1
      !$omp end task
    end do
    !$omp end taskgroup
    !$omp end single
    !$omp end parallel
    !$omp parallel do reduction(task, +: x) num_threads(3)
    do i = 1, 10
      !$omp task in_reduction(+: x)
      x = x + 1
      !$omp end task
    end do
    !$omp parallel do reduction(inscan, +: x) num_threads(3)
    do i = 1, 10
      x(1) = x(1) + 1
      !$omp scan inclusive(x)
      sums(i) = x(1)
    end do
  end subroutine
end
