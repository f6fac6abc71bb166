# What `-g` and NVIDIA's `-gpu` put into images.
cp "$HERE"/parts/waves.* .
ptx=(ferry -mp=gpu -O2 -gpu=cc90 --offload-device-only -S -o -)
simulated=(env OMP_TARGET_OFFLOAD=mandatory "LD_LIBRARY_PATH=$STANDIN")

never .loc$'\t' "${ptx[@]}" -g -gpu=nolineinfo waves.c
"${ptx[@]}" -g waves.c >lines.ptx
grep -qP '\.loc\t\d+ 6 ' lines.ptx
# `debug` there would stop `ptxas` from optimising.
grep -qx '.target sm_90' lines.ptx
ptxas -arch sm_90 lines.ptx -o lines.cubin
prints 'waves.c  6 ' bash -c 'readelf --debug-dump=decodedline lines.cubin 2>&1 | sed "s/  */  /g"'
"${ptx[@]}" -gpu=lineinfo,fastmath waves.f90 >fortran.ptx
grep -qP '\.loc\t\d+ 5 ' fortran.ptx
grep -q sin.approx fortran.ptx
prints $'.loc\t' ferry -fopenmp -g -O2 --offload-arch=gfx942 --offload-device-only -S -o - waves.c

"${ptx[@]}" -gpu=fastmath,maxregcount:40,nofma waves.c >fast.ptx
for wanted in sin.approx sqrt.approx div.approx '.maxnreg 40'; do
    grep -qF "$wanted" fast.ptx
done
never fma.rn cat fast.ptx
never sin.approx cat lines.ptx

ferry -mp=gpu -O2 -g -gpu=cc90,fastmath,maxregcount:40 -c waves.c
prints registers ferry -gpu=cc90,ptxinfo waves.o -lm
prints 'last is 63' "${simulated[@]}" FERRY_DEVICE=cuda ./a.out

# With `ptxas`, a named GPU gets a cubin. The driver is offered that first, and then the PTX.
loads() {
    rm -f calls
    "${simulated[@]}" FERRY_DEVICE=cuda STANDIN_LOG=calls "$1" >/dev/null
    grep -c cuModuleLoad calls
}
grep -qaF .nv.info.__ferry_ a.out
[[ $(loads ./a.out) == 2 ]]
ferry waves.o -lm -o again
cmp a.out again
mkdir -p old/bin
printf '#!/bin/sh\necho unknown GPU >&2; exit 1\n' >old/bin/ptxas
chmod +x old/bin/ptxas
prints 'gets no cubin: unknown GPU' env CUDA_HOME=old ferry -v waves.o -lm -o plain
[[ $(loads ./plain) == 1 ]]
