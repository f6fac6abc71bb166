# Meson knows Ferry for C and Fortran, finds OpenMP, and orders modules.
cp "$HERE"/parts/{kernel,square}.c "$HERE"/parts/squares{,_main}.f90 .
cat >meson.build <<'END'
project('squares', 'c', 'fortran', default_options: ['c_std=c11', 'fortran_std=f2008', 'warning_level=3'])
openmp = [dependency('openmp', language: 'c'), dependency('openmp', language: 'fortran')]
kernels = static_library('kernels', 'kernel.c', 'square.c', dependencies: openmp)
executable('main', 'squares_main.f90', 'squares.f90', link_with: kernels, dependencies: openmp)
END
CC=ferry FC=ferry meson setup build
ninja -C build
prints 'sums 385 385' env FERRY_DEVICE=cpu build/main
