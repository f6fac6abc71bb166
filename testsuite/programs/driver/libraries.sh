# The link takes device code from the members of an archive that it uses, and from no others.
cp "$HERE"/parts/*.c .
export FERRY_DEVICE=cpu
ferry -fopenmp --offload-arch=cpu -fPIC -c kernel.c square.c unlinkable.c
ferry -c main.c

ar rc 'lib(a b).a' kernel.o square.o unlinkable.o
ferry -fopenmp main.o -L. '-l(a b)'
prints 'sum 385' ./a.out
ferry -fopenmp main.o 'lib(a b).a' -fuse-ld=lld -B /usr/lib/llvm-22/bin
prints 'sum 385' ./a.out

mkdir thin
ar rcT thin/thin.a kernel.o square.o unlinkable.o
ferry -fopenmp main.o thin/thin.a
prints 'sum 385' ./a.out

for name in kernel square unlinkable; do
    mkdir $name
    cp $name.o $name/same.o
done
ar qc same.a {unlinkable,kernel,square}/same.o
ferry -fopenmp main.o same.a
prints 'sum 385' ./a.out

ferry -shared kernel.o square.o -o libshared.so
cc main.o -L. -lshared -Wl,-rpath,"$PWD"
prints 'sum 385' ./a.out

# Another linker makes no images, and the regions must not run on the host unasked. There the sum is 0.
unset FERRY_DEVICE
runtime=(-L"$TOOLCHAIN/lib" -Wl,-rpath,"$TOOLCHAIN/lib" -lferry -lomp)
cc main.o 'lib(a b).a' "${runtime[@]}"
fails 'link with `ferry`' ./a.out
OMP_TARGET_OFFLOAD=disabled prints 'sum 0' ./a.out
ferry -fopenmp --offload-arch=none -c kernel.c square.c
ferry -fopenmp main.o kernel.o square.o
prints 'sum 0' ./a.out
