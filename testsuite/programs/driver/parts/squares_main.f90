program main
  use squares
  implicit none
  print '(a, 2(1x, i0))', 'sums', own_sum(10), sum_of_squares(10)
end program
