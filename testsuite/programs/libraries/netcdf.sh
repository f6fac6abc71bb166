# The system's netCDF works with the options that it gives for itself.
ferry $(nf-config --fflags) "$HERE/parts/with_netcdf.f90" $(nf-config --flibs) -o sea
prints '32 metres  No error' ./sea
