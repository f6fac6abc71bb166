# gdb prints arrays by their elements, with their bounds, and knows procedures by their names.
cat >fields.f90 <<'END'
module fields
  type grid
    real, allocatable :: heights(:)
  end type
contains
  subroutine look(section, n, block)
    integer :: section(:), n, block(-1:0, n:2 * n - 1)
    print *, section, block
  end subroutine
end module
program main
  use fields
  integer, allocatable :: cells(:, :), none(:)
  character(:), allocatable :: title
  type(grid) :: sea
  allocate (cells(0:1, 3))
  cells = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  title = 'tides'
  sea%heights = [0.5, 1.5]
  call look(cells(1, 3:1:-1), 3, cells)
end program
END
ferry -g fields.f90
gdb -nx -batch -ex 'set debuginfod enabled off' -ex 'break look' -ex run -ex 'advance 8' \
    -ex 'print section' -ex 'print block' -ex 'whatis block' -ex up -ex 'print cells' -ex 'print cells(0, 2)' \
    -ex 'whatis cells' -ex 'print none' -ex 'print title' -ex 'print sea' a.out >said 2>&1
prints '$1 = (6, 4, 2)
$2 = ((1, 2) (3, 4) (5, 6))
type = integer(kind=4) (-1:0,3:5)' cat said
prints "\$3 = ((1, 2) (3, 4) (5, 6))
\$4 = 3
type = integer(kind=4), allocatable (0:1,3)
\$5 = <not allocated>
\$6 = 'tides'
\$7 = ( heights = (0.5, 1.5) )" cat said
