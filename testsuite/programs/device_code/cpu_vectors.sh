# Kernels on cpu are vectorised, reductions too, and get a second image only where -march is open.
cat > main.c <<'END'
double rows[8][1000], sums[8];
int main(void) {
#pragma omp target teams distribute map(rows, sums)
  for (int i = 0; i < 8; i++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < 1000; j++)
      sum += rows[i][j] + j;
    sums[i] = sum;
  }
  return sums[7] != 499500;
}
END
build() { ferry -fopenmp --offload-arch=cpu main.c "$@"; }
prints addpd build -O2 --offload-device-only -S -o -
build -O2 -o both
./both
grep -q cpu-avx2 both
build -O2 -mno-avx2 -o narrow
./narrow
[[ $(grep -c cpu-avx2 narrow) == 0 ]]

# The program's word that iterations are independent holds for whole arrays as it does behind pointers.
cat > scatter.c <<'END'
float cells[3][4000];
int places[4000];
void gather(int n) {
#pragma acc parallel loop num_gangs(n / 128) vector_length(128)
  for (int i = 0; i < n; i++)
    cells[0][i] = cells[0][places[i]] / cells[1][i] / cells[2][i];
}
END
prints divps ferry -fopenacc --offload-arch=cpu -O2 --offload-device-only -S scatter.c -o -
