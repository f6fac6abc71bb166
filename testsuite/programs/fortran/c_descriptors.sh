# C that gcc compiles, with its own ISO_Fortran_binding.h and gfortran's functions, takes Ferry's descriptors.
cc -DTRUSTS_CALLERS -c "$HERE/parts/descriptors.c"
ferry "$HERE/beyond_gfortran/c_descriptors.f90" descriptors.o -o mixed
./mixed
