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
prints 'Ferry module file, version 2' head -1 grid.mod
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

# One file is enough, whatever the default kinds of its user.
rm sizes.mod
ferry -fdefault-real-8 -fdefault-integer-8 main.f90 grid.o sizes.o -o main
prints '15 8' ./main

sed -i '1s/version 2/version 999/' grid.mod
fails 'by a newer version of Ferry, with another module format' ferry -c main.f90
head -n 2 kept.mod >grid.mod
fails 'grid.mod` is cut short' ferry -c main.f90
sed 's/row/wor/' kept.mod >grid.mod
fails 'grid.mod` is damaged' ferry -c main.f90
printf 'V34 :0x24 sizes\n' >sizes.mod
printf 'use sizes\nend\n' >main.f90
fails 'sizes.mod` was written by another compiler' ferry -c main.f90

# What is private does not reach the file.
hiding() {
    printf 'module hiding\n  %s\n  integer :: shown\nend module\n' "$1" >hiding.f90
    ferry -c hiding.f90
}
hiding 'integer, private :: a'
cp hiding.mod kept.mod
hiding 'real, private :: b(3), c'
cmp hiding.mod kept.mod
