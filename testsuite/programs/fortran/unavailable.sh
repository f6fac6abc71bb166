# What a device lacks is named as the source writes it, and never by the runtime's symbols.
cat >logs.f90 <<'END'
module logs
contains
  subroutine note(x)
    namelist /state/ x
    write (*, state)
    call cpu_time(x)
    call random_number(x)
  end subroutine
end module
END
printf 'use logs\n!$omp target\ncall note(x)\n!$omp end target\nend\n' >main.f90
ferry -fopenmp --offload-arch=sm_90 -c logs.f90 main.f90
for what in "output of a namelist" '`cpu_time`' '`random_number`'; do
    fails "$what cannot run on a device
    used by \`logs::note\`" ferry logs.o main.o
done
never _Fortran bash -c 'ferry logs.o main.o; true'
