! A kernel that reaches a binding which no device can have stops with a message.
! devices: cpu emu32
! fails: binds a procedure that cannot run on a device
module loggers
  type :: logger
  contains
    procedure, nopass :: note
  end type
contains
  subroutine note()
    call random_seed()
  end subroutine
end module
use loggers
class(logger), allocatable :: log
allocate(log)
!$omp target
call log%note()
!$omp end target
end
