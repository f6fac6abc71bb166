! The parser reports a statement, and goes on with the next.
program syntax_errors
  real :: shared[*]  ! error: a coarray is not supported
  type :: matrix(rows)  ! error: a parameterised derived type is not supported
  end type
  integer :: 3d  ! error: expected a name, found `3d`
  x = (1 + 2  ! error: expected `)`, found nothing
  sync all  ! error: a statement on coarrays is not supported
end program
