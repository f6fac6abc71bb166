! What all cases share. Each prints one digest of everything that its caller holds.
module prelude
  implicit none
  integer(8) :: digest = 0
contains
  subroutine note(values)
    integer :: values(:), i
    do i = 1, size(values)
      digest = modulo(31 * digest + values(i), 1000000007_8)
    end do
  end subroutine
  subroutine conclude(seed)
    integer :: seed
    print '(i0, 1x, i0)', seed, digest
    flush(6)
    digest = 0
  end subroutine
  ! No compiler can tell that this is 0.
  integer function zero()
    zero = command_argument_count() / 2
  end function
  pure integer function count_of(values)
    integer, optional, intent(in) :: values(:)
    count_of = 1
    if (present(values)) count_of = size(values)
  end function
end module
