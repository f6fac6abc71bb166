# The system's `mpi` and `mpi_f08` work as they are, and get the device's addresses.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
local_only=(--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated)
for choice in -UF08 -DF08; do
    OMPI_FC=ferry mpif90 $choice -fopenacc --offload-arch=cpu "$HERE/parts/ranks.F90" -o ranks
    prints 'swapped 60 11 2 13 4' mpirun --oversubscribe "${local_only[@]}" -n 2 ./ranks
done

# This MPI is not built for GPUs. The crash says so, and the stand-in can make up for it.
OMPI_FC=ferry mpif90 -fopenacc --offload-arch=sm_90 "$HERE/parts/ranks.F90" -o ranks
simulated=(mpirun --oversubscribe "${local_only[@]}" -n 2 env FERRY_DEVICE=cuda "LD_LIBRARY_PATH=$STANDIN")
prints 'swapped 60 11 2 13 4' "${simulated[@]}" STANDIN_HOST_ACCESS=1 ./ranks
said=$("${simulated[@]}" ./ranks 2>&1) && exit 1
[[ $said == *"host code used an address in a GPU's memory"* ]]
