# A program uses modules that gfortran compiled, directly and through a module of its own.
gfortran -c "$HERE"/parts/{kinds,shelf}.f90
for level in -O0 -O2; do
    ferry $level "$HERE/parts/reader.f90" kinds.o shelf.o -o reader
    prints 'all read' ./reader
done
# gfortran checks the test itself.
gfortran "$HERE/parts/reader.f90" kinds.o shelf.o -o reader
prints 'all read' ./reader

# The module file of a module that passes them on is enough, and also mixes with gfortran's.
printf 'module passes_on\nuse shelf\nuse kinds\nend module\n' >passes_on.f90
mkdir alone
ferry -c -J alone passes_on.f90
sed 's/use shelf/use passes_on/' "$HERE/parts/reader.f90" >mixed.f90
ferry -I alone mixed.f90 kinds.o shelf.o -o reader
prints 'all read' ./reader
sed '/use kinds/d' mixed.f90 >alone/reader.f90
(cd alone && ferry reader.f90 ../kinds.o ../shelf.o -o reader)
prints 'all read' alone/reader

# An address on a device arrives as it is, by itself or in a descriptor.
cat >device.f90 <<'END'
use shelf
use openacc
real, target :: cells(8)
integer(8) :: there, seen(4)
!$acc enter data create(cells)
there = transfer(acc_deviceptr(cells), there)
!$acc host_data use_device(cells)
seen(1:2) = [address_of(cells), start_of(cells(3::2)) - 8]
!$acc end host_data
!$omp target data use_device_addr(cells)
seen(3:4) = [address_of(cells(2:5)) - 4, start_of(cells)]
!$omp end target data
if (any(seen /= there) .or. there == address_of(cells)) error stop
end
END
ferry -fopenmp -fopenacc --offload-arch=cpu device.f90 kinds.o shelf.o -o device
./device
