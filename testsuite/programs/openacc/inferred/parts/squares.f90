integer function square(i)
  !$acc routine seq
  integer :: i
  square = i * i
end
