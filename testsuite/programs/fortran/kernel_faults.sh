# Mistakes around a kernel that the compiler or the sanitizer names.
printf '%s\n' 'namelist /g/ i' 'i = 1' '!$omp target' 'write (*, g)' '!$omp end target' end >group.f90
fails 'a namelist in a compute construct' ferry -fopenmp -c group.f90
ferry -fopenmp --offload-arch=none group.f90 -o group
prints 'I= 1' ./group

printf '%s\n' '!$omp target' 'print *, "last words"' 'stop 3' '!$omp end target' end >stops.f90
ferry -fopenmp --offload-arch=cpu stops.f90 -o stops
fails $'last words\nerror: device code reached a `stop`' ./stops

printf '%s\n' 'real a(3)' '!$omp target update to(a(1:9))' end >long.f90
prints 'only 3 elements' ferry -fopenmp -c long.f90

printf '%s\n' 'real :: a(3) = 1' '!$omp target map(to: a)' 'a = 2' '!$omp end target' 'print *, a' end >stale.f90
ferry -fopenmp -O2 -fsanitize=offload stale.f90 -o stale
fails 'the host reads `a`, which the device has since changed' ./stale
