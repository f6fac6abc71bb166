# Each kind of fault in C with OpenACC, beside a correct twin that stays quiet.
. "$HERE/parts/twins.bash"
twins openacc.c -fopenacc

fails 'copy(grid.values[0:n])' ./wrong member
fails 'update device(a)' ./wrong old_input
fails 'update self(a)' ./wrong old_output
fails 'reduction(+: sums' ./wrong no_reduction

# A false `independent` is named, wherever the accesses are.
for name in false_promise same_thread in_routine no_inner_reduction; do
  fails "this loop is parallel on the program's word" ./wrong $name
done
fails '#pragma acc kernels loop EITHER(independent, )' ./wrong false_promise
