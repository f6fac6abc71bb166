# What a source or an option says against an optimiser's liberties holds.
cat >sum.c <<'END'
#include <math.h>
#include <stdio.h>
#ifdef PRAGMA
_Pragma(PRAGMA)
#endif
__attribute__((noinline, ATTRIBUTE)) double lost(double large, double small) {
  double sum = large + small;
  return small - (sum - large);
}
__attribute__((noinline)) int is_nan(double x) { return isnan(x); }
double fused(double a, double b, double c) { return a * b + c; }
int main(void) {
  volatile double large = 1e100, small = 1, zero = 0;
  printf("lost %g, nan %d", lost(large, small), is_nan(zero / zero));
}
END
runs() {
    ferry -DATTRIBUTE= "${@:2}" -w sum.c -o sum
    prints "$1" ./sum
}
runs 'lost 0' -Ofast
runs 'nan 1' -fno-finite-math-only -Ofast
for refusal in -fno-associative-math -fno-unsafe-math-optimizations -ftrapping-math \
    '-DATTRIBUTE=optimize("no-fast-math")' '-DPRAGMA="GCC optimize (\"-fno-fast-math\")"' \
    '-DPRAGMA="clang fp reassociate(off)"' '-DPRAGMA="float_control(precise, on)"'; do
    runs 'lost 1, nan 1' -Ofast "$refusal"
done

assembly() { ferry -O2 -mfma -DATTRIBUTE= -w "$@" -S sum.c -o -; }
prints vfmadd assembly
never vfmadd assembly '-DPRAGMA="clang fp contract(off)"'
never vfmadd assembly '-DATTRIBUTE=optimize("fp-contract=off")'
fails 'a constant rounding mode' assembly '-DPRAGMA="STDC FENV_ROUND FE_UPWARD"'
fails 'this layout of records' assembly '-DPRAGMA="scalar_storage_order big-endian"'
fails 'compile the file with `-fwrapv`' assembly '-DATTRIBUTE=optimize("wrapv")'
assembly -fwrapv '-DATTRIBUTE=optimize("wrapv")' >/dev/null

cat >rounds.c <<'END'
#include <fenv.h>
#ifdef ELSEWHERE
void round_up(void) { fesetround(FE_UPWARD); }
#else
void round_up(void);
int main(void) {
  ROUND_UP;
  return 1.0 / 3.0 == 0x1.5555555555555p-2;
}
#endif
END
ferry -O2 '-DROUND_UP=fesetround(FE_UPWARD)' rounds.c -lm -o rounds
./rounds
ferry -DELSEWHERE -c rounds.c -o up.o
ferry -O2 -frounding-math '-DROUND_UP=round_up()' rounds.c up.o -lm -o rounds
./rounds
