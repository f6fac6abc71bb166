# CMake finds that the system's MPI and HDF5 suit Ferry.
cp "$HERE"/parts/{ranks.F90,with_hdf5.f90} .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(sea C Fortran)
find_package(MPI REQUIRED COMPONENTS Fortran)
find_package(HDF5 REQUIRED COMPONENTS Fortran HL)
message("modules ${MPI_Fortran_HAVE_F90_MODULE} ${MPI_Fortran_HAVE_F08_MODULE}")
add_executable(ranks ranks.F90)
target_link_libraries(ranks MPI::MPI_Fortran)
add_executable(sea with_hdf5.f90)
target_link_libraries(sea hdf5::hdf5_hl_fortran hdf5::hdf5_fortran HDF5::HDF5)
END
prints 'modules TRUE TRUE' env CC=ferry FC=ferry cmake -G Ninja -B build
cmake --build build
prints 'read 21 6 0' build/sea
