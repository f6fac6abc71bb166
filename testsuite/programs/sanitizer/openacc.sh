# Each kind of fault in C with OpenACC, beside a correct twin that stays quiet.
. "$HERE/parts/twins.bash"
twins openacc.c -fopenacc

fails 'copy(grid.values[0:n])' ./wrong member
fails 'update device(a)' ./wrong old_input
fails 'update self(a)' ./wrong old_output
fails 'reduction(+: sums' ./wrong no_reduction
