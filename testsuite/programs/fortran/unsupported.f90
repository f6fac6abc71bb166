! Valid directives that Ferry cannot compile are named where they stand.
subroutine scale_all(x)
  real :: x(100)
  !$omp target teams workdistribute  ! error: `workdistribute` is not supported yet
  x = 2 * x
  !$omp end target teams workdistribute
end subroutine
