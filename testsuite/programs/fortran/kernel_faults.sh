# Mistakes around a kernel that the compiler or the sanitizer names.
printf '%s\n' '!$omp target' 'print "(i3)", 1' '!$omp end target' end >formatted.f90
fails 'other than `print *`' ferry -fopenmp -c formatted.f90
ferry -fopenmp --offload-arch=none formatted.f90 -o formatted
prints '  1' ./formatted

printf '%s\n' 'real a(3)' '!$omp target update to(a(1:9))' end >long.f90
prints 'only 3 elements' ferry -fopenmp -c long.f90

printf '%s\n' 'real :: a(3) = 1' '!$omp target map(to: a)' 'a = 2' '!$omp end target' 'print *, a' end >stale.f90
ferry -fopenmp -O2 -fsanitize=offload stale.f90 -o stale
fails 'the host reads `a`, which the device has since changed' ./stale
