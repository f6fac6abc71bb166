# Each kind of fault in Fortran, in both models, beside a correct twin that stays quiet.
. "$HERE/parts/twins.bash"
twins fortran.F90 -fopenmp
fails 'map(tofrom: grid%values' ./wrong member
fails 'target update to(a)' ./wrong old_input
fails 'reduction(+: sums' ./wrong no_reduction

twins fortran.F90 -fopenacc
fails 'copy(grid%values' ./wrong member
fails 'update self(a)' ./wrong old_output

printf '%s\n' 'integer :: a(500) = 0' 'do concurrent (i = 2:500)' 'a(i) = a(i - 1) + 1' 'end do' end >chain.f90
ferry -stdpar -O2 -fsanitize=offload chain.f90 -o chain
fails "the device's threads race on \`a\`" ./chain
fails "this loop is parallel on the program's word" ./chain
fails 'chain.f90:2:' ./chain

# A program may end with its own variables still mapped.
printf '%s\n' 'real :: a(4)' 'real, allocatable :: b(:)' 'allocate (b(4))' '!$acc enter data create(a, b)' end >left.f90
ferry -fopenacc -fsanitize=offload left.f90 -o left
never error ./left
