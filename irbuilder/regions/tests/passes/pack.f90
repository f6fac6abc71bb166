subroutine f(a)
  integer :: a(:)
  !$omp taskgroup task_reduction(+: a)
  !$omp end taskgroup
end
