! Code for a rank that this build lacks, and a call that leaves out what is not used.
program dead_references
  integer, parameter :: rank = 2, sizes(rank) = [4, 5]
  integer :: cells, corner(rank)
  cells = sizes(1) * sizes(2)
  if (rank > 2) cells = cells * sizes(3)
  if (rank == 3) call clear(corner)
  call double(cells)
  if (cells /= 40) error stop
contains
  subroutine clear(point)
    integer :: point(3)
    point = 0
  end
end

subroutine double(n, unused)
  n = 2 * n
end
