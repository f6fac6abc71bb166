# The loops over records give the same results in managed memory, and follow no other host pointer.
ferry -fopenmp -fopenacc -stdpar=gpu -fsanitize=offload "$HERE/../stdpar/records.f90" -o records
./records
