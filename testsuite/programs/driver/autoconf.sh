# Autoconf's probes get true answers.
cp "$HERE"/parts/*.c .
cat >configure.ac <<'END'
AC_INIT([squares], [1])
AC_PROG_CC
AC_PROG_CPP
AC_OPENMP
AC_CHECK_HEADERS([stdatomic.h absent.h])
AC_CHECK_FUNCS([memcpy absent])
AC_CHECK_DECLS([strlen, absent])
AC_CHECK_SIZEOF([long double])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
END
cat >Makefile.in <<'END'
CC = @CC@
CFLAGS = @CFLAGS@ @OPENMP_CFLAGS@
FOUND = @DEFS@
main: main.o kernel.o square.o
END
autoconf
./configure CC=ferry
for found in STDATOMIC_H=1 MEMCPY=1 DECL_STRLEN=1 DECL_ABSENT=0 LONG_DOUBLE=16; do
    prints $found cat Makefile
done
never HAVE_ABSENT cat Makefile
make
prints 'sum 385' env FERRY_DEVICE=cpu ./main
