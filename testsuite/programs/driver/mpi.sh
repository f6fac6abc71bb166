# Two ranks on this machine exchange halos through shared memory.
OMPI_CC=ferry mpicc -fopenmp -O2 "$REPOSITORY/examples/mpi/halo.c" -o halo
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 FERRY_DEVICE=cpu
local_only=(--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated)
prints '2 ranks hold 1048576' mpirun --oversubscribe "${local_only[@]}" -n 2 ./halo
