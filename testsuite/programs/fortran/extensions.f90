! What other compilers let codes do, beyond the standards.
module own_equality
  interface operator(==)
    module procedure never
  end interface
contains
  logical function never(left, right)
    logical, intent(in) :: left, right
    never = .false.
  end function
end module

module settings
  integer :: steps = 1
  namelist /run/ steps
contains
  subroutine describe(text)
    character(*) :: text
    write(text, nml=run)
  end subroutine
end module

program extensions
  implicit none
  logical :: flags(3) = [.true., .false., .true.]
  integer :: i, squares(4)

  if (count(flags == .true.) /= 2 .or. count(flags /= .true._1) /= 1) error stop 'logicals'
  block
    use own_equality
    if (flags(1) == flags(3)) error stop 'a defined operator comes first'
  end block

  if (unset_total(3) /= 6) error stop 'a scalar starts as zero'

  if (len('one &
           two') /= 7) error stop 'text that goes on without a mark' ! warning: text goes on here

  !$acc data copyout(squares)
  !$acc parallel loop
  do i = 1, 4
    squares(i) = i * i
  end do
  !$acc end parallel
  !$acc end data
  if (sum(squares) /= 30) error stop 'a short end directive'
  call longer_group
contains
  subroutine longer_group
    use settings
    integer :: cells
    character(80) :: text
    namelist /run/ cells
    text = '&run steps=3, cells=4 /'
    read(text, nml=run)
    if (steps /= 3 .or. cells /= 4) error stop 'members are added to a namelist'
    call describe(text)
    if (index(text, 'CELLS') /= 0) error stop 'the module keeps its own group'
  end subroutine

  integer function unset_total(last)
    integer, intent(in) :: last
    integer :: k
    real :: total
    do k = 1, last
      total = total + k
    end do
    unset_total = nint(total)
  end function
end program
