# The programs in this folder that need no OpenMP or OpenACC pass under gfortran too, which checks them.
for program in $(grep -Li '! error: \|\$omp\|\$acc\|use openacc' "$HERE"/*.f "$HERE"/*.f90); do
    gfortran -w -ffree-line-length-none $(sed -n 's/^! flags: //p' "$program") "$program" -o program
    ./program
done
