# A module file changes only when its users must be compiled again, and a foreign one is named.
sizes() {
    printf 'module sizes\n  integer, parameter :: width = %s\nend module\n' "$1" >sizes.f90
    ferry -c sizes.f90
}
grid() {
    cat >grid.f90 <<END
module grid
  use sizes
contains
  function row()
    integer, parameter :: wide = 8
    integer(wide) :: row(width)
    integer :: $1
    $1 = 3
    row = $1
  end function
end module
END
    ferry -c grid.f90
}
printf 'use grid\nprint "(i0, 1x, i0)", sum(row()), kind(row())\nend\n' >main.f90
sizes 4
grid first
ferry main.f90 grid.o sizes.o -o main
prints '12 8' ./main
prints 'Ferry module file, version 1' head -1 grid.mod
prints 'grid.mod' ferry -cpp -M main.f90

touch -d 2001-01-01 grid.mod
grid second
prints 2001 date -r grid.mod
sizes 5
grid second
never 2001 date -r grid.mod

cp grid.mod kept.mod
echo 'end function' >>grid.f90
fails 'grid.f90:12' ferry -c grid.f90
cmp grid.mod kept.mod

fails 'with other default kinds' ferry -c -fdefault-real-8 main.f90
sed -i '1s/version 1/version 999/' grid.mod
fails 'by a version of Ferry with another module format' ferry -c main.f90
head -n 4 kept.mod >grid.mod
fails 'grid.mod` is cut short' ferry -c main.f90
gfortran -c sizes.f90
cp kept.mod grid.mod
fails 'sizes.mod` was written by another compiler' ferry -c main.f90
