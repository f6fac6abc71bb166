# CMake, Meson and MPI's wrapper take `ferry++`, and its objects mix with g++'s.
cat >field.hpp <<'END'
int report(double total);
template <class T> T sum_to(int count) {
  T total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 1; i <= count; i++) total += i;
  return total;
}
END
cat >main.cpp <<'END'
#include "field.hpp"
int main() try { return report(sum_to<double>(10)); } catch (int code) { return code - 7; }
END
cat >report.cpp <<'END'
#include "field.hpp"
#include <cstdio>
int report(double total) { std::printf("sums %g %d\n", total, sum_to<int>(4)); throw 7; }
END
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(sums CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(OpenMP REQUIRED)
add_library(report SHARED report.cpp)
target_link_libraries(report PUBLIC OpenMP::OpenMP_CXX)
add_executable(main main.cpp)
target_link_libraries(main report)
END
cat >meson.build <<'END'
project('sums', 'cpp', default_options: ['cpp_std=c++17', 'warning_level=3', 'werror=true'])
executable('main', 'main.cpp', 'report.cpp', dependencies: dependency('openmp'))
END
export FERRY_DEVICE=cpu OMP_TARGET_OFFLOAD=mandatory
prints 'Found OpenMP: TRUE' env CXX=ferry++ cmake -B cmake -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo
cmake --build cmake
prints 'sums 55 10' cmake/main
touch field.hpp
prints 'main.cpp.o' cmake --build cmake

CXX=ferry++ meson setup meson
ninja -C meson
prints 'sums 55 10' meson/main

g++ -c report.cpp
OMPI_CXX=ferry++ mpicxx -fopenmp -std=c++11 main.cpp report.o -o mixed
prints 'sums 55 10' ./mixed

prints 'field.hpp' ferry++ -MM main.cpp
echo '#include "made.h"' >later.cpp
prints 'made.h' ferry++ -MM -MG later.cpp
ferry++ -fopenmp -E main.cpp -o main.ii
ferry++ -fopenmp -fsyntax-only main.ii
ferry++ -fopenmp -DN=4 -DT=float -fsyntax-only -x c++ /dev/null
prints '#define _OPENACC' ferry -x c++ -fopenacc -dM -E - </dev/null
echo 'int main() { return missing; }' >wrong.cpp
fails 'wrong.cpp:1:21: error: use of undeclared identifier' ferry++ -fopenmp -c wrong.cpp
