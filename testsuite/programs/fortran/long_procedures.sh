# A procedure with hundreds of loops, or of allocatables and returns, is reshaped for the optimiser's sake.
{
    printf 'subroutine long(a, stage)\ninteger :: a(3), stage\n'
    for i in $(seq 25); do printf 'integer, allocatable :: v%d(:)\n' "$i"; done
    for i in $(seq 25); do printf 'allocate(v%d(%d))\nif (stage == -%d) return\n' "$i" "$i" "$i"; done
    for i in $(seq 160); do printf 'do i = 1, stage\na(i) = a(i) + %d\nif (a(i) > 9000) goto 9\nend do\n' "$i"; done
    printf '9 a(3) = size(v25) + i\nend\n'
} >long.f90
printf 'integer :: a(3) = 0\ncall long(a, -7)\ncall long(a, 2)\nprint "(3i6)", a\nend\n' >main.f90
ferry -O2 -g long.f90 main.f90 -o long
prints '  9045  8911    26' ./long
ferry -O2 -S -emit-llvm long.f90
(($(grep -c '^define' long.ll) > 150))
never 'phi ptr' cat long.ll
