# The host's profilers and checkers, in each language.
cp "$HERE"/parts/waves.* .
cp waves.c waves.cpp
build=(ferry -fopenmp --offload-arch=cpu)

for source in waves.c waves.cpp waves.f90; do
    rm -f ./*.gc*
    "${build[@]}" --coverage -pg -fsanitize=address $source
    ./a.out
    ./a.out
    llvm-cov-22 gcov waves.gcda
    # The last statement: 64 times in each of two runs, or once.
    grep -qE '^ +128: +19:|^ +2: +7:  if' $source.gcov
    prints 'index % time' gprof -b a.out gmon.out
done

cat >past.c <<'END'
int main(int count, char **words) {
    volatile int values[4];
    values[count + 3] = 1;
}
END
printf 'integer, allocatable :: a(:)\nallocate(a(4))\na(command_argument_count() + 5) = 1\nend\n' >past.f90
ferry -O2 -fsanitize=address past.c
fails stack-buffer-overflow ./a.out
ferry -fsanitize=address -x c++ past.c
fails stack-buffer-overflow ./a.out
ferry -g -fsanitize=address past.f90
fails past.f90:3 ./a.out

ferry -finstrument-functions -c past.c
prints __cyg_profile_func_exit nm past.o
