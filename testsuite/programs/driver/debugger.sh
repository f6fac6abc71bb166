# gdb shows lines and variables, on the host and inside a kernel on the cpu device.
cp "$HERE"/parts/*.c .
ferry -g -fopenmp --offload-arch=cpu main.c kernel.c square.c
debug=(gdb -nx -batch -ex 'set debuginfod enabled off' -ex 'set breakpoint pending on')
export FERRY_DEVICE=cpu
prints 'sum_of_squares (count=10) at kernel.c:7' "${debug[@]}" -ex 'break kernel.c:7' -ex run a.out
prints '$1 = 4' "${debug[@]}" -ex 'break square if value == 4' -ex run -ex up -ex 'print i' a.out
