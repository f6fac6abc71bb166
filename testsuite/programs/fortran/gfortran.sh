# The programs in this folder that have no directive pass under gfortran too, which checks the tests.
for program in $(grep -Li '! error: \|\$omp\|\$acc' "$HERE"/*.f "$HERE"/*.f90); do
    gfortran -w -ffree-line-length-none "$program" -o program
    ./program
done
