module shapes
  type shape
  contains
    procedure, nopass :: draw
  end type
contains
  subroutine draw
  end
  subroutine f(s)
    class(shape), allocatable :: s
    allocate (s)
    call s%draw
  end
end
