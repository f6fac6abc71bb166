! The parser reports a statement, and goes on with the next.
program syntax_errors
  real :: shared[*]  ! error: a coarray is not supported
  type matrix(k, 4)  ! error: expected a name, found `4`
  end type
  integer :: 3d  ! error: expected a name, found `3d`
  x = (1 + 2  ! error: expected `)`, found nothing
  sync all  ! error: a statement on coarrays is not supported
end program
