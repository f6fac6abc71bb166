# Each check of `-fcheck` stops its fault at its line, and lets a sound run through.
cat > faults.f90 <<'END'
program faults
  character(8) :: which
  character(:), allocatable, target :: short
  character(4), pointer :: view; character(4, 4), pointer :: wide
  integer, allocatable :: none(:)
  integer :: i, zero
  call get_command_argument(1, which)
  short = 'ab'
  zero = 0
  select case (which)
  case ('items'); print *, [short, which]
  case ('pointer'); view => short
  case ('length'); call take(short)
  case ('order'); print *, reshape([1, 2], [1, 2], order=[zero, 1])
  case ('dim'); print *, sum(reshape([zero, 2], [1, 2]), dim=zero)
  case ('step'); do i = 1, 2, zero; end do
  case ('counter'); do i = 1, 2; call bump(i); end do
  case ('absent'); call bump(none)
  case ('scalar'); none = 1
  case ('again'); call again(1)
  case default
    do i = 1, 2
      call take(short // short)
      call again(0)
      call aim(null())
      call aim(null(wide))
    end do
  end select
contains
  subroutine take(text)
    character(4) :: text
  end subroutine
  subroutine aim(text)
    character(4, 4), pointer, intent(in) :: text
  end subroutine
  subroutine again(more)
    if (more > 0) call again(more - 1)
  end subroutine
end program
END
echo 'subroutine bump(n); n = n + 1; end' > bump.f90
ferry -fcheck=all,recursion faults.f90 bump.f90 -o faults
./faults
while IFS='|' read -r which message; do
    if ./faults "$which" 2> said; then exit 1; fi
    grep -F "$message" said
done <<'END'
items|faults.f90:11: error: the items of this constructor differ in length
pointer|faults.f90:12: error: the pointer and its target differ in length
length|the argument for `text` does not have its length
order|does not name each dimension once
dim|no dimension that `dim` names
step|faults.f90:16: error: this loop's step is zero
counter|this loop's body has changed its variable
absent|argument 1 is not allocated
scalar|an array that is not allocated
again|`again` is called while it runs
END
