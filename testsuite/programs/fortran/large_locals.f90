! Local arrays beyond the size of any stack stay apart in each thread, and can be mapped.
program large_locals
  implicit none
  integer :: totals(4), k
  !$omp parallel do num_threads(4)
  do k = 1, 4
    totals(k) = total(k)
  end do
  if (any(totals /= [1, 2, 3, 4] * 4000000 + 1000)) error stop
contains
  integer function total(fill)
    integer, intent(in) :: fill
    integer :: cells(1000, 4000), i
    cells = fill
    !$omp target teams distribute parallel do map(cells(:, 7))
    do i = 1, 1000
      cells(i, 7) = cells(i, 7) + 1
    end do
    total = sum(cells)
  end function
end program
