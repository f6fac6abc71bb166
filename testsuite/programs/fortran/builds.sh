# CMake builds modules in parallel, objects link with gfortran's, and its run-time options work.
cat >counter.F90 <<'END'
module counter
contains
  integer function count_up(limit)
    count_up = 0
    !$omp parallel do reduction(+: count_up)
    do i = 1, limit
      count_up = count_up + STEP
    end do
  end function
end module
END
printf 'use counter\nprint "(a, i0)", "counted ", count_up(7)\nend\n' >main.f90
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(counting Fortran)
find_package(OpenMP REQUIRED)
set(CMAKE_Fortran_MODULE_DIRECTORY modules)
add_executable(main main.f90 counter.F90)
target_compile_definitions(main PRIVATE STEP=6)
target_link_libraries(main OpenMP::OpenMP_Fortran)
END
FC=ferry cmake -B build -DCMAKE_BUILD_TYPE=Release
cmake --build build -j 2
prints 'counted 42' build/main

cat >library.f <<'END'
      COMPLEX*16 FUNCTION TURN(SIDE, N, Z)
      CHARACTER*(*) SIDE
      COMPLEX*16 Z(N)
      COMMON /CALLS/ LENGTH
      LENGTH = LEN(SIDE)
      TURN = Z(N) * (0, 1)
      END
END
cat >user.f90 <<'END'
complex(8) :: turn, z(4) = [1, 2, 3, 4]
common /calls/ length
if (turn('left', 2, z(::2)) /= (0, 3) .or. length /= 4) error stop
end
END
gfortran -c library.f
ferry user.f90 library.o -o user
./user

cat >options.f90 <<'END'
integer :: cells(3) = 1
real :: zero
open (10, file='word', access='stream')
write (10) int(z'41424344')
close (10)
zero = command_argument_count() - 1
cells(1) = cells(3 + command_argument_count() / 2) / zero
print *, cells(1)
end
END
ferry -fconvert=big-endian -fcheck=bounds -ffpe-trap=zero options.f90 -o options
./options
prints ABCD cat word
prints 'status 136' bash -c './options one; echo status $?'
prints 'options.f90:7: error: subscript 1 of `cells(' bash -c './options one two; true'

# What gfortran compiled gets its runtime, and GCC's OpenMP library gives way to Ferry's.
printf 'subroutine greet\nprint "(a)", "from gfortran"\nend\n' >greet.f90
printf 'call greet\nend\n' >greeted.f90
gfortran -c greet.f90
ferry greeted.f90 greet.o -o greeted
prints 'from gfortran' ./greeted
ferry greeted.f90 greet.o -static-libgfortran -o greeted
prints 'from gfortran' ./greeted
never libgfortran ldd greeted
ferry -fopenmp counter.F90 -DSTEP=6 main.f90 -lgomp -o counted
never libgomp ldd counted

# Without reallocation, sides of different shapes are a fault.
printf 'integer, allocatable :: a(:)\nallocate (a(2))\na = [1, 2, 3]\nend\n' >shapes.f90
ferry -fcheck=bounds shapes.f90 -o shapes
./shapes
ferry -fcheck=bounds -fno-realloc-lhs shapes.f90 -o shapes
prints 'shapes.f90:3: error: the shapes' bash -c './shapes; true'

# The link tells of a procedure that one of gfortran's hides, from an archive too.
printf 'function ran(i)\nran = 2\nend\nsubroutine other\nend\n' >own.f90
printf 'call other\nif (ran(1) > 1) print "(a)", "own"\nif (secnds(0.) < 0 .or. fnum(6) < 0) stop 1\nend\n' >hides.f90
ferry -c own.f90
ar rc libown.a own.o
prints 'the program defines `ran`' ferry -O2 -fopenmp hides.f90 libown.a -o hides
fails 'the program defines `ran`' ferry -Werror hides.f90 own.o -o hides
sed -i '1i external ran' hides.f90
never warning ferry hides.f90 own.o -o hides
prints own ./hides
