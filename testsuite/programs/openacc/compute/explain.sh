# What the dependence analysis proves, tests at run time, and names.
cat > loops.c <<'END'
void rows(int n, float *restrict a, const float *restrict b) {
#pragma acc kernels copy(a[:n * n], b[:n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[i * n + j] += b[j * n + i];
}
void unknown(int n, float *a, const float *b, const int *where) {
#pragma acc kernels copy(a[:n], b[:n], where[:n])
  {
    for (int i = 0; i < n; i++)
      a[i] = b[i];
    for (int i = 1; i < n; i++)
      a[i] += a[i - 1];
    for (int i = 0; i < n; i++)
      a[i] = b[where[i]];
  }
}
float carried(int n, float *a, float x) {
#pragma acc parallel loop auto copy(a[:n], x)
  for (int i = 0; i < n; i++)
    a[i] = x = x * x;
  return x;
}
void transpose(int n, float *restrict a, float *restrict b) {
#pragma acc kernels copy(a[:n * n], b[:n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      b[j * n + i] = a[i * n + j];
}
END
ferry -fopenacc --offload-arch=cpu --explain -c loops.c > said 2>&1
prints 'the iterations of 2 nested loops are independent' grep 'line 3 .*gang vector' said
never 'in order' grep 'line 3 ' said
prints 'its data overlaps' grep 'line 10 ' said
prints 'gang vector' grep 'line 10 ' said
never 'gang' grep 'line 12 ' said
prints 'its data overlaps' grep 'line 14 ' said
prints '`x` carries a value' grep 'line 20 ' said
prints '2 nested loops' grep 'line 26 .*gang vector' said

cat > total.c <<'END'
int total(int n) {
  int sum = 0;
#pragma acc parallel loop vector copy(sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}
END
prints 'a reduction of `sum` that no clause states' ferry -fopenacc --offload-arch=cpu --explain -c total.c
