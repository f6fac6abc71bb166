module declared_physics
contains
  subroutine stretch(x)
    use declared_constants, only: factor
    !$acc routine seq
    real, intent(inout) :: x
    x = x * factor
  end subroutine
end module

subroutine amplify(i)
  !$acc routine seq
  real :: x(8), gain
  common /state/ x, gain
  !$acc declare create(/state/)
  x(i) = x(i) * gain
end subroutine
