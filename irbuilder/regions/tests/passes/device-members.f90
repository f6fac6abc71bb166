subroutine f(v)
  type vector
    sequence
    real, pointer :: r(:)
  end type
  type(vector) :: v
  !$acc host_data use_device(v%r)
  call send(v%r(3))
  !$acc end host_data
end
