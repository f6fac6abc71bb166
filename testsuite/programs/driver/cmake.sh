# CMake finds Ferry's OpenMP, and builds an offloading library and its user.
cp "$HERE"/parts/*.c .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(squares C)
set(CMAKE_C_STANDARD 11)
find_package(OpenMP REQUIRED)
add_library(squares kernel.c square.c)
target_link_libraries(squares PUBLIC OpenMP::OpenMP_C)
add_executable(main main.c)
target_link_libraries(main squares)
END
prints 'Found OpenMP: TRUE' env CC=ferry cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo
cmake --build build
prints 'sum 385' env FERRY_DEVICE=cpu build/main
