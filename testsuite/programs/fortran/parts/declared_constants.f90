module declared_constants
  real :: factor = 3
  !$acc declare copyin(factor)
end module
