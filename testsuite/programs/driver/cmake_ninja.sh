# CMake builds C and Fortran with Ninja, which has Ferry preprocess each file apart.
cp "$HERE"/parts/{kernel,square}.c "$HERE"/parts/squares{,_main}.f90 .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(squares C Fortran)
find_package(OpenMP 4.5 REQUIRED)
find_package(OpenACC REQUIRED)
message("found ${OpenMP_C_VERSION}, ${OpenMP_Fortran_VERSION} and ${OpenACC_Fortran_FLAGS}")
add_executable(main squares_main.f90 squares.f90 kernel.c square.c)
target_link_libraries(main OpenMP::OpenMP_C OpenMP::OpenMP_Fortran)
END
export CC=ferry FC=ferry
prints 'found 5.0, 5.0 and -fopenacc' cmake -G Ninja -B build
cmake --build build
prints 'sums 385 385' env FERRY_DEVICE=cpu build/main
prints '_OPENMP 202111' ferry -fopenmp -fopenmp-version=52 -E -dM - </dev/null
