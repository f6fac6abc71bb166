! Two ranks swap what is on their devices, with `mpi` or with `mpi_f08`.
program ranks
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
#else
  use mpi
  implicit none
  integer :: requests(2)
#endif
  real(8) :: own(4), other(4), total, start
  character(MPI_MAX_PROCESSOR_NAME) :: name
  integer :: rank, length, failure, i

  call MPI_Init(failure)
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, failure)
  call MPI_Get_processor_name(name, length, failure)
  if (length /= len_trim(name)) error stop 1
  own = -1
  !$acc data create(own) copyout(other)
  !$acc parallel loop
  do i = 1, 4
    own(i) = 10 * rank + i
  end do
  !$acc host_data use_device(own, other)
  call MPI_Irecv(other, 4, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(1), failure)
  call MPI_Isend(own, 4, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(2), failure)
  !$acc end host_data
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, failure)
  !$acc end data
  if (any(requests /= MPI_REQUEST_NULL) .or. MPI_Wtime() < start) error stop 2
  total = sum(other)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, failure)
  call MPI_Bcast(other(::2), 2, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, failure)
  if (rank == 1) print '(a, 5(1x, i0))', 'swapped', nint(total), nint(other)
  call MPI_Finalize(failure)
end program
