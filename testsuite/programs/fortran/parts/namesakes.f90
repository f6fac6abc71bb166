! The procedures that beyond_gfortran/namesakes.f90 calls with no `external`.
double precision function second()
  second = 42
end function

double precision function time()
  time = 7
end function

double precision function ran(seed)
  integer :: seed
  seed = seed + 1
  ran = 0.25d0
end function

logical function access(name, other)
  character(*) :: name, other
  access = name == other
end function

real function reduce(values, n)
  real :: values(n)
  reduce = sum(values)
end function

real function out_of_range(x)
  out_of_range = -x
end function

subroutine qsort(pair)
  integer :: pair(2)
  pair = [minval(pair), maxval(pair)]
end subroutine
