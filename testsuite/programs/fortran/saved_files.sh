# Sources as editors really save them mean the same as clean ones.
runs() {
    ferry "$@" -o program
    prints 'total 42' ./program
}
printf '\xef\xbb\xbfPROGRAM Saved\r\n\tInteger :: Total ! d\xe9j\xe0 vu\r\n\x0c\r\n\ttotal = 40 &  \r\n! between\r\n\t\t& + 2;;\r\n\tPRINT "(a, i0)", "total ", TOTAL\r\nEND' >windows.f90
runs windows.f90
cp windows.f90 'with macros.F90'
runs 'with macros.F90'
printf 'n = 42 ! the answer\r' | iconv -t UTF-16 >utf16.inc
{ printf '\xfe\xff'; printf '! old\rinclude "utf16.inc"\rprint "(a, i0)", "total ", n\rend\r' | iconv -t UTF-16BE; } >utf16.f90
runs utf16.f90
cp utf16.f90 utf16.F90
runs utf16.F90
printf 'c comment\r\n\tk = 40\r\n\t1 + 2\r\n10\tformat (6Htotal , i2)\r\n      print 10, k\r\n      end\r\n\x1a' >tabs.f
runs tabs.f
{ printf 'n = 42'; printf ' + 0%.0s' $(seq 3000); printf '\nprint "(a, i0)", "total ", n\nend\n'; } >long.f90
runs long.f90
printf '      N = 40 %70s\n      PRINT "(A, I0)", "total ", N\n      END\n' '+ 2' >wide.f
runs -ffixed-line-length-132 wide.f

printf 'print *, "open\nend\n' >string.f90
fails 'string.f90:1:1' ferry -c string.f90
printf '#ifdef TWICE\nn = 2 * n\n#endif\nend\n' >branches.f90
fails 'this line needs the preprocessor' ferry -c branches.f90
printf 'program free\nend\n' >free.f
fails 'only a label may stand in the first five columns' ferry -c free.f
printf 'print *, \xe2\x80\x9chello\xe2\x80\x9d\nend\n' >quotes.f90
fails 'found `“`' ferry -c quotes.f90
printf 'include "itself.f90"\n' >itself.f90
fails 'files may be included 64 deep' ferry -c itself.f90
{ printf 'x = '; printf '(%.0s' $(seq 20000); printf '\nend\n'; } >deep.f90
fails 'nested more than 10000 levels' ferry -c deep.f90
: >empty.f90
ferry -c empty.f90
