# The sanitizer checks the kernels that ship: it changes no shape, reduction or map.
same() {
  local plain=--offload-arch=emu32 checked=-fsanitize=offload build
  for build in plain checked; do
    ferry "$@" -O2 -DWRONG -w ${!build} --explain -c -o $build.o 2>$build.explained
    ferry "$@" -O2 -DWRONG -w ${!build} --offload-device-only -emit-hir -o $build.hir
  done
  grep -q 'flat' plain.explained
  diff plain.explained checked.explained
  diff plain.hir checked.hir
}
same -fopenmp "$HERE/parts/openmp.c"
same -fopenacc "$HERE/parts/openacc.c"
same -fopenmp "$HERE/parts/fortran.F90"
same -fopenacc "$HERE/parts/fortran.F90"
