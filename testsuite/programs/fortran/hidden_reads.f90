! An assignment uses the old values even where a subscript, a function or a mask reads them.
module shared_data
  implicit none
  integer :: levels(4) = [1, 2, 3, 4]
contains
  elemental integer function others(k)
    integer, intent(in) :: k
    others = total() - levels(k)
  end function
  pure integer function total()
    total = sum(levels)
  end function
end module

program hidden_reads
  use shared_data
  implicit none
  type :: link
    integer :: next(2)
  end type
  type(link) :: links(2, 2), chain(2)
  integer :: i, at(2), order(4), grid(3, 3), own(3)
  character(8) :: name

  links = link([0, 0]); links(1, 1) = link([2, 1]); at = 1
  at = links(at(1), at(2))%next
  if (any(at /= [2, 1])) error stop 'a subscript of the right side'
  chain = link([1, 1])
  chain(chain(1)%next(1))%next = [2, 7]
  if (any(chain(1)%next /= [2, 7]) .or. any(chain(2)%next /= 1)) error stop 'a subscript of the left'
  order = [2, 4, 1, 3]
  order(order) = [1, 2, 3, 4]
  if (any(order /= [3, 1, 4, 2])) error stop 'a vector of subscripts'

  levels = others([1, 2, 3, 4])
  if (any(levels /= [9, 8, 7, 6])) error stop 'a function reads its module'
  own = [1, 2, 3]
  own = mirrored([1, 2, 3])
  if (any(own /= [3, 2, 1])) error stop 'a function reads its host'

  call doubled(own(1:2) + 1, own(2:3))
  if (any(own /= [3, 8, 6])) error stop 'an argument of an elemental subroutine'
  own = [1, 2, 3]
  call mvbits(own([3, 1, 2]), 0, 2, own, 0)
  if (any(own /= [3, 1, 2])) error stop 'mvbits'
  name = 'harbour'
  call rename(trim(name), name)
  if (name /= 'harbours') error stop 'a trimmed argument'

  grid = reshape([0, 5, 1, 1, 0, 0, 5, 1, 0], [3, 3])
  forall (i = 1:3)
    where (grid(i, :) == 0)
      grid(:, i) = 10 * i
    elsewhere (grid(i, :) > 4)
      grid(i, :) = -1
    end where
  end forall
  if (any(grid /= reshape([10, -1, 1, 1, 20, 0, -1, -1, 30], [3, 3]))) error stop 'where in forall'

  order = 1; at = 0
  forall (i = 1:count(order > 0) / 2)
    order(i) = -1
    at(i) = 1
  end forall
  if (any(at /= 1)) error stop 'the bounds of forall'
  order = [1, 2, 3, 4]
  forall (i = 1:4, order(i) > 2)
    order(i) = 0
    levels(i) = -i
  end forall
  if (any(levels /= [9, 8, -3, -4])) error stop 'the mask of forall'
contains
  elemental integer function mirrored(k)
    integer, intent(in) :: k
    mirrored = own(4 - k)
  end function
  elemental subroutine doubled(from, to)
    integer, intent(in) :: from
    integer, intent(out) :: to
    to = 2 * from
  end subroutine
  subroutine rename(old, new)
    character(*), intent(in) :: old
    character(*), intent(out) :: new
    new = ''
    new = old // 's'
  end subroutine
end program
