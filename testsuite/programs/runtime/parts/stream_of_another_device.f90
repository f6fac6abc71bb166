! Gives a queue of device 0 a stream of device 1.
program other_device
  use omp_lib
  use openacc
  use iso_c_binding
  implicit none
  integer(omp_interop_kind) :: object
  integer(8) :: stream
  integer :: code
  !$acc serial
  !$acc end serial
  !$omp interop init(targetsync: object) device(1)
  stream = transfer(omp_get_interop_ptr(object, omp_ipr_targetsync, code), stream)
  if (code /= omp_irc_success .or. omp_get_interop_int(object, omp_ipr_device_num) /= 1) stop
  if (acc_get_cuda_stream(1) + acc_get_hip_stream(1) == 0) stop
  call acc_set_cuda_stream(1, stream)
  call acc_set_hip_stream(1, stream)
end program
