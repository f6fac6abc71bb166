void fast(void), also_parallel(void);
#pragma omp declare variant(also_parallel) match(device = {kind(gpu)}, construct = {parallel})
#pragma omp declare variant(fast) match(device = {kind(gpu)})
void plain(void);

void f(int n) {
  plain();
#pragma omp parallel
  plain();
#pragma omp metadirective when(user = {condition(n > 99)} : parallel) otherwise(nothing)
  n++;
}
