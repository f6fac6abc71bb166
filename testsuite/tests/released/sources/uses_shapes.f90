! Compiled by the test, against the stored module file.
program uses_shapes
  use shapes
  implicit none
  class(polygon), allocatable :: square
  integer :: i, length
  square = polygon([(i, i = 1, corners)])
  call grow(square, by=10)
  !$omp target map(to: square) map(from: length)
  length = doubled(square%perimeter())
  !$omp end target
  print '(a, i0)', 'length ', length
end program
