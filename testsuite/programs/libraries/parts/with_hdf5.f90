! Writes an array to an HDF5 file, and reads it back by both of the library's ways.
program with_hdf5
  use hdf5
  use h5lt
  use iso_c_binding
  implicit none
  real(8), target :: heights(2, 3), copy(2, 3), light(2, 3)
  integer(hsize_t) :: extents(2) = [2, 3]
  integer(hid_t) :: file, space, set
  type(c_ptr) :: address
  integer :: failure

  heights = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  call h5open_f(failure)
  call h5fcreate_f('sea.h5', H5F_ACC_TRUNC_F, file, failure)
  call h5screate_simple_f(2, extents, space, failure)
  call h5dcreate_f(file, 'heights', H5T_NATIVE_DOUBLE, space, set, failure)
  call h5dwrite_f(set, H5T_NATIVE_DOUBLE, heights, extents, failure)
  address = c_loc(copy)
  call h5dread_f(set, H5T_NATIVE_DOUBLE, address, failure)
  call h5ltread_dataset_double_f(file, 'heights', light, extents, failure)
  call h5dclose_f(set, failure)
  call h5fclose_f(file, failure)
  print '(a, 3(1x, i0))', 'read', nint(sum(copy)), nint(light(2, 3)), failure
end program
