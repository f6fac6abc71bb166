# A right side reads the values from before its statement, through a function of another file too.
# gfortran 12 fails some of these checks, so this is not among the programs that it runs.
cat >store.f90 <<'END'
module store
  integer :: levels(4) = [1, 2, 3, 4]
contains
  elemental integer function total_without(k)
    integer, intent(in) :: k
    total_without = sum(levels) - levels(k)
  end function
end module
END
cat >main.f90 <<'END'
use store
character(4) :: words(2, 2) = reshape(['a', 'b', 'c', 'd'], [2, 2])
levels = total_without([1, 2, 3, 4])
if (any(levels /= [9, 8, 7, 6])) error stop 1
forall (i = 1:4) levels(i) = total_without(i)
if (any(levels /= [21, 22, 23, 24])) error stop 2
where (levels > 21) levels = total_without([1, 2, 3, 4])
if (any(levels /= [21, 68, 67, 66])) error stop 3
forall (i = 1:2)
  where (words(:, i) /= 'b') words(:, i) = words(:, 3 - i)(1:1) // '!'
end forall
if (any(words /= reshape(['c!', 'b ', 'a!', 'b!'], [2, 2]))) error stop 4
levels = [1, 2, 3, 4]
associate (mirror => levels(4:1:-1))
  forall (i = 1:4, mirror(i) > 1) levels(i) = 0
end associate
if (any(levels /= [0, 0, 0, 4])) error stop 5
end
END
ferry -c store.f90
ferry -O2 main.f90 store.o -o main
./main

# A module file of format 1 need not list a function's outer names. Then it may read anything.
cat >store.mod <<'END'
! Ferry module file, version 1, default kinds 4 4 8, free form
module store
integer :: levels(4) = [1, 2, 3, 4]
contains
elemental integer function total_without(k)
integer, intent(in) :: k
end function
end module
! uses 0000000000000000
END
ferry -O2 main.f90 store.o -o main
./main
