# `FP_CONTRACT OFF` keeps a product and a sum apart, on the host and on a GPU.
echo 'void f(double *x) {
#pragma omp target map(x[0:3])
  x[0] = x[0] * x[1] + x[2];
}' >fused.c
(echo '#pragma STDC FP_CONTRACT OFF' && cat fused.c) >apart.c

for side in '-mfma' '-fopenmp --offload-arch=sm_90 --offload-device-only'; do
    ferry -O2 -S $side fused.c -o - | grep -E 'vfmadd|fma\.rn'
    [[ $(ferry -O2 -S $side apart.c -o - | grep -cE 'vfmadd|fma\.rn|mul\.f64') == 0 ]]
done
