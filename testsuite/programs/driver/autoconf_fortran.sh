# Autoconf learns how Ferry compiles Fortran, names its symbols and links it with C.
cp "$HERE"/parts/{kernel,square}.c "$HERE"/parts/squares{,_main}.f90 .
cat >configure.ac <<'END'
AC_INIT([squares], [1])
AC_PROG_CC
AC_PROG_FC
AC_LANG([Fortran])
AC_FC_SRCEXT([f90])
AC_FC_FREEFORM
AC_FC_MODULE_FLAG
AC_FC_MODULE_EXTENSION
AC_FC_WRAPPERS
AC_OPENMP
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >Makefile.in <<'END'
FOUND = @DEFS@ @FC_MODINC@ .@FC_MODEXT@
main: kernel.c square.c squares.f90 squares_main.f90
	@FC@ @FCFLAGS@ @OPENMP_FCFLAGS@ --offload-arch=cpu $^ @FCLIBS@ -o $@
END
printf '#!/bin/sh\necho x86_64-pc-linux-gnu\n' | tee config.guess >config.sub
autoconf
./configure CC=ferry FC=ferry
prints '=name\ \#\#\ _ ' cat Makefile
prints '-I .mod' cat Makefile
make
prints 'sums 385 385' ./main
