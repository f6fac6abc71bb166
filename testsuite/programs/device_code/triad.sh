# A triad costs what its CUDA twin does, whatever else is in its file.
cat > alone.c <<'END'
void triad(int n, double *a, const double *b, const double *c, double scalar) {
#pragma omp target teams distribute parallel for map(from : a[0:n]) map(to : b[0:n], c[0:n])
  for (int i = 0; i < n; i++)
    a[i] = b[i] + scalar * c[i];
}
void dot(int n, double *sum, const double *a) {
#pragma omp target teams distribute parallel for reduction(+ : sum[0:1]) map(to : a[0:n])
  for (int i = 0; i < n; i++)
    sum[0] += a[i] * a[i];
}
END
cat alone.c - > beside.c <<'END'
int printf(const char *, ...);
static void share(int *counts) {
#pragma omp parallel for schedule(dynamic) reduction(+ : counts[0:4])
  for (int i = 0; i < 100; i++)
    counts[i % 4] += printf("%d\n", i);
}
void fork_and_join(int *counts) {
#pragma omp target map(counts[0:4])
  share(counts);
}
END
for file in alone beside; do
    ferry -fopenmp -O2 --offload-arch=sm_90 --offload-device-only -S $file.c -o $file.ptx
done
prints fork-join ferry -fopenmp --explain -c beside.c

# kernel NAME FILE: the kernel's instructions, without the names that count a file's functions or
# hash it. A shared variable is declared inside its kernel only while no other uses it.
kernel() {
    sed -n "/\.entry .*$1/,/^}/p" "$2" |
        sed -E 's|\s*//.*||; /^\s*(\.shared.*)?$/d; s/__ferry_[a-z]+_l[0-9]+_[0-9a-f]+/kernel/g; s/BB[0-9]+_/BB_/g'
}
for name in triad dot; do
    kernel $name alone.ptx > $name.alone
    [[ -s $name.alone ]]
    kernel $name beside.ptx | diff $name.alone -
done

report=$(ptxas -v -arch=sm_90 beside.ptx -o /dev/null 2>&1 | grep -A2 'properties for .*triad')
[[ $report == *" 0 bytes stack frame"* && $report == *"used 0 barriers"* && $report != *smem* ]]
[[ $report =~ Used\ ([0-9]+)\ registers ]]
((BASH_REMATCH[1] <= 20))
