! The twins of twins.h in Fortran. Each has the directives of both models, and a build turns on one.
#ifdef WRONG
#define EITHER(wrong, right) wrong
#else
#define EITHER(wrong, right) right
#endif

module faults
  use iso_c_binding
#ifdef _OPENACC
  use openacc
#else
  use omp_lib
#endif
  implicit none
  integer, parameter :: n = 1000
  real(8), volatile :: sink
  type :: mesh
    real(8), pointer :: values(:)
  end type
contains
  subroutine member
    type(mesh) :: grid
    allocate (grid%values(n), source=0d0)
    !$omp target map(grid) EITHER(, map(grid%values))
    !$acc serial copy(grid) EITHER(, copy(grid%values))
    grid%values(2) = 1 ! member: the device writes `grid%values` through a host pointer
    !$acc end serial
    !$omp end target
    deallocate (grid%values)
  end subroutine

  subroutine section
    real(8), allocatable :: a(:)
    integer :: i
    allocate (a(n), source=0d0)
    !$omp target teams distribute parallel do map(a(1:EITHER(n - 1, n)))
    !$acc parallel loop copy(a(1:EITHER(n - 1, n)))
    do i = 1, n
      a(i) = i ! section: the device writes `a` outside its mapped section
    end do
  end subroutine

  subroutine store(cells)
    integer :: cells(n)
    !$omp target has_device_addr(cells)
    !$acc serial deviceptr(cells)
    cells(4) = 1 ! freed: the device writes `cells` after it was freed
    !$acc end serial
    !$omp end target
  end subroutine

  subroutine release(memory)
    type(c_ptr) :: memory
#ifdef _OPENACC
    call acc_free(memory)
#else
    call omp_target_free(memory, omp_get_default_device())
#endif
  end subroutine

  subroutine freed
    type(c_ptr) :: memory
    integer, pointer, contiguous :: cells(:)
#ifdef _OPENACC
    memory = acc_malloc(4_c_size_t * n)
#else
    memory = omp_target_alloc(4_c_size_t * n, omp_get_default_device())
#endif
    call c_f_pointer(memory, cells, [n])
    EITHER(call release(memory), )
    call store(cells)
    call release(memory)
  end subroutine

  subroutine unwritten
    real(8) :: a(n)
    integer :: i
    a = 0
    !$omp target teams distribute parallel do map(EITHER(from, tofrom): a)
    !$acc parallel loop EITHER(copyout, copy)(a)
    do i = 1, n
      a(i) = a(i) + 1 ! unwritten: the device reads `a`, which nothing has written
    end do
  end subroutine

  subroutine old_input
    real(8) :: a(n), b
    a = 0
    !$omp target data map(to: a)
    !$acc data copyin(a)
    a(5) = 1
    !$omp target update to(a) if(EITHER(.false., .true.))
    !$acc update device(a) if(EITHER(.false., .true.))
    !$omp target map(from: b)
    !$acc serial copyout(b)
    b = a(5) ! old_input: the device reads `a`, which the host has since changed
    !$acc end serial
    !$omp end target
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine old_output
    real(8) :: a(n)
    a = 0
    !$omp target data map(a)
    !$acc data copy(a)
    !$omp target
    !$acc kernels
    a = 1
    !$acc end kernels
    !$omp end target
    !$omp target update from(a) if(EITHER(.false., .true.))
    !$acc update self(a) if(EITHER(.false., .true.))
    sink = a(6) ! old_output: the host reads `a`, which the device has since changed
    !$acc end data
    !$omp end target data
  end subroutine

  subroutine no_reduction
    integer(8) :: sums(2)
    integer :: i
    sums = 0
    !$omp target teams distribute parallel do EITHER(, reduction(+: sums))
    !$acc parallel loop EITHER(, reduction(+: sums))
    do i = 1, n
      sums(2) = sums(2) + i ! no_reduction: the device's threads race on `sums`
    end do
  end subroutine

  subroutine no_private
    real(8) :: a(n), pair(2)
    integer :: i
    !$omp target teams distribute parallel do map(from: a) EITHER(map(alloc: pair), private(pair))
    !$acc parallel loop copyout(a) EITHER(create, private)(pair)
    do i = 1, n
      pair(1) = i ! no_private: the device's threads race on `pair`
      a(i) = pair(1)
    end do
  end subroutine

  subroutine deallocated
    real(8), allocatable :: a(:)
    allocate (a(n), source=0d0)
    !$omp target enter data map(to: a)
    !$acc enter data copyin(a)
    !$omp target exit data map(delete: a) if(EITHER(.false., .true.))
    !$acc exit data delete(a) if(EITHER(.false., .true.))
    deallocate (a) ! deallocated: the host frees `a`, which is still mapped
  end subroutine

  subroutine printed
    real(8) :: a(3, 3)
    character(80) :: text
    a = 0
    !$omp target map(EITHER(to, tofrom): a)
    !$acc serial EITHER(copyin, copy)(a)
    a(2, 3) = 1
    !$acc end serial
    !$omp end target
    write (text, '(3f5.1)') a(1, :)
    write (text, '(3f5.1)') a(2, :) ! printed: the host reads `a`, which the device has since changed
  end subroutine
end module

program twins
  use faults
  implicit none
  character(32) :: wanted
  call get_command_argument(1, wanted)
#define RUN(name) if (wanted == '' .or. wanted == #name) call name
  RUN(member); RUN(section); RUN(freed); RUN(unwritten)
  RUN(old_input); RUN(old_output); RUN(no_reduction); RUN(no_private)
  RUN(deallocated); RUN(printed)
end program
