# The system's HDF5 works through its own wrapper, which links static libraries.
OMPI_FC=ferry h5pfc "$HERE/parts/with_hdf5.f90" -o sea
prints 'read 21 6 0' ./sea
