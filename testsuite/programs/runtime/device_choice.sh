# Which device a program uses, by its images and the environment.
unset FERRY_DEVICE OMP_TARGET_OFFLOAD
# Real GPUs would change the answers.
export CUDA_VISIBLE_DEVICES=-1
ferry -fopenmp -c --offload-arch=cpu,emu64,sm_90 "$HERE/parts/where.c"
ferry -fopenmp --offload-arch=cpu,emu64,sm_90 where.o -o all
ferry -fopenmp --offload-arch=sm_90 where.o -o gpu
export FERRY_CPU_DEVICES=3 FERRY_EMU_DEVICES=2

prints 'device 0 of 3' ./all
prints 'device 0 of 2' env FERRY_DEVICE=emu ./all
prints 'device 2 of 3' env OMP_DEFAULT_DEVICE=2 ./all
prints 'host 3 of 3' env OMP_DEFAULT_DEVICE=3 ./all
prints 'host 0 of 0' env OMP_TARGET_OFFLOAD=DISABLED ./all
prints 'host 0 of 0' ./gpu

prints 'device 1 of 3' env OMPI_COMM_WORLD_LOCAL_RANK=4 ./all
prints 'device 0 of 3' env OMPI_COMM_WORLD_LOCAL_RANK=4 OMP_DEFAULT_DEVICE=0 ./all

fails 'OMP_TARGET_OFFLOAD=mandatory rules out the host' env OMP_TARGET_OFFLOAD=mandatory ./all
prints 'device 0 of 3' env OMP_TARGET_OFFLOAD=mandatory FERRY_DEVICE=cpu ./all
fails 'the program has code only for sm_90' env FERRY_DEVICE=cpu ./gpu
fails 'use cuda, hip, cpu or emu' env FERRY_DEVICE=tpu ./all

echo 'int main(void) {
#pragma omp target
  ;
}' >insists.c
ferry -fopenmp -fopenmp-offload-mandatory --offload-arch=none insists.c -o insists
fails -fopenmp-offload-mandatory ./insists
