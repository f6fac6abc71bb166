! Writes a section of an array to a netCDF file, and reads it back.
program with_netcdf
  use netcdf
  implicit none
  real :: heights(4, 3), copy(2, 3)
  character(8) :: units
  integer :: file, axes(2), id, i

  heights = reshape([(i, i = 1, 12)], [4, 3])
  call check(nf90_create('sea.nc', NF90_CLOBBER, file))
  call check(nf90_def_dim(file, 'x', 2, axes(1)))
  call check(nf90_def_dim(file, 'y', 3, axes(2)))
  call check(nf90_def_var(file, 'heights', NF90_FLOAT, axes, id))
  call check(nf90_put_att(file, id, 'units', 'metres'))
  call check(nf90_enddef(file))
  call check(nf90_put_var(file, id, heights(::2, :)))
  call check(nf90_close(file))

  call check(nf90_open('sea.nc', NF90_NOWRITE, file))
  call check(nf90_get_var(file, id, copy(:, 2:), start=[1, 2], count=[2, 2]))
  call check(nf90_get_att(file, id, 'units', units))
  print '(i0, 1x, a, a)', nint(sum(copy(:, 2:))), units, trim(nf90_strerror(NF90_NOERR))
contains
  subroutine check(status)
    integer, intent(in) :: status
    if (status /= NF90_NOERR) error stop nf90_strerror(status)
  end subroutine
end program
