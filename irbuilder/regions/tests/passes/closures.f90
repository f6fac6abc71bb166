subroutine f(n)
  call apply(inner)
contains
  subroutine inner
    n = 1
  end
end
