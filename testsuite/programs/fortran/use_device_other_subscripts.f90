! A listed component that the region may name in another way is refused, and never left on the host.
subroutine exchange(tiles, j, k)
  type tile
    sequence
    real, allocatable :: halo(:)
  end type
  type(tile) :: tiles(4)
  !$acc host_data use_device(tiles(k)%halo) ! error: a component whose subscripts differ inside the region
  call send(tiles(j)%halo)
  !$acc end host_data
end subroutine
end
