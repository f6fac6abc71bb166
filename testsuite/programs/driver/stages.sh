# Each stage can be seen, and what -E and -S give can be compiled further.
cp "$HERE"/parts/*.c .
export FERRY_DEVICE=cpu
flags=(-fopenmp --offload-arch=cpu)
prints 'define ' ferry -S -emit-llvm square.c -o -
prints sum_of_squares ferry -fopenmp -emit-hir kernel.c
prints 'makes of each compute construct a kernel' ferry -emit-hir=list
prints 'offload %' ferry -fopenmp -emit-hir=kernels kernel.c
never __ferry_reduce ferry "${flags[@]}" -emit-hir=side kernel.c
prints '// square.c' ferry -emit-hir main.c square.c
prints '// cpu' ferry "${flags[@]}" -emit-hir=fuse kernel.c
prints __ferry_reduce ferry "${flags[@]}" -emit-hir=fuse --offload-device-only kernel.c
fails 'no pass is named `fusion`' ferry -emit-hir=fusion kernel.c
prints .entry ferry -fopenmp --offload-arch=sm_90 --offload-device-only -S kernel.c -o -
prints 'it has a reduction' ferry "${flags[@]}" --explain -c kernel.c
prints 'it has a reduction' ferry "${flags[@]}" --explain -fsyntax-only kernel.c
prints 'it has a reduction' ferry "${flags[@]}" --explain --offload-device-only -S kernel.c
prints __stack_chk_fail ferry -fstack-protector-all -S square.c -o -

ferry "${flags[@]}" -E kernel.c -o kernel.i
ferry "${flags[@]}" -S square.c
ferry "${flags[@]}" -x c - -x none kernel.i square.s <main.c
prints 'sum 385' ./a.out

mkdir kept
cd kept
ferry "${flags[@]}" -save-temps ../{main,kernel,square}.c
ls kernel.i kernel.hir kernel-host.ll kernel-cpu.ll kernel.o a.out-cpu.s
