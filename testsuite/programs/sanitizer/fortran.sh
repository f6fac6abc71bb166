# Each kind of fault in Fortran, in both models, beside a correct twin that stays quiet.
. "$HERE/parts/twins.bash"
twins fortran.F90 -fopenmp
fails 'map(tofrom: grid%values' ./wrong member
fails 'target update to(a)' ./wrong old_input
fails 'reduction(+: sums' ./wrong no_reduction

twins fortran.F90 -fopenacc
fails 'copy(grid%values' ./wrong member
fails 'update self(a)' ./wrong old_output
