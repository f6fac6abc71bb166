# A program that includes `mpif.h` links with the MPI that was built for gfortran.
cat >ranks.f90 <<'END'
implicit none
include 'mpif.h'
integer :: rank, status
real(8) :: total(2)
call mpi_init(status)
call mpi_comm_rank(mpi_comm_world, rank, status)
total = [rank + 1, 10]
call mpi_allreduce(mpi_in_place, total, 2, mpi_double_precision, mpi_sum, mpi_comm_world, status)
if (rank == 0) print '(a, 2f5.1)', 'sums', total
call mpi_finalize(status)
end
END
OMPI_FC=ferry mpif90 ranks.f90 -o ranks
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
local_only=(--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --mca plm isolated)
prints 'sums  3.0 20.0' mpirun --oversubscribe "${local_only[@]}" -n 2 ./ranks
