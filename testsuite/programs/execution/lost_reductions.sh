# A scalar that `target` does not map keeps its value, as the standard says, and Ferry warns.
program() {
    cat >sum.c <<END
int main(void) {
  int sum = 0, out[1];
#pragma omp target $1
  {
#pragma omp $2 reduction(+ : sum)
    for (int i = 0; i < 10; i++) sum += i;
    $3
  }
  return sum;
}
END
}
lost='the result in `sum` is lost'
for inner in 'teams distribute parallel for' 'parallel for'; do
    program '' "$inner" ''
    prints "$lost" ferry -fopenmp --offload-arch=cpu sum.c -o sum
    ./sum
done
for clause in 'map(sum)' 'defaultmap(tofrom: scalar)' 'firstprivate(sum)'; do
    program "$clause" 'teams distribute' ''
    ferry -fopenmp --offload-arch=cpu -Werror -c sum.c
done
program '' 'parallel for' 'out[0] = sum;'
ferry -fopenmp --offload-arch=cpu -Werror -c sum.c

# So does one that an OpenACC region sets, as well as accumulating into it.
region() {
    cat >sum.c <<END
int main(void) {
  int sum = 0, out[1] = {0};
#pragma acc $1
  {
    $2
#pragma $3
    for (int i = 0; i < 10; i++) sum += i;
    $4
  }
  return $5;
}
END
}
warns() { prints "\`sum\` is lost, as $1" ferry -fopenacc --offload-arch=cpu -c sum.c; }
is_quiet() { ferry -fopenacc --offload-arch=cpu -Werror -c sum.c "$@"; }
region parallel 'sum = 0;' 'acc loop gang' '' sum
warns 'each gang has its own copy'
is_quiet -Wno-lost-reduction
region serial '' 'GCC unroll 1' '' sum
warns 'each gang has its own copy'
region 'parallel copy(sum)' 'sum = 0;' 'acc loop gang' '' sum
warns 'the gangs race for it'
region 'serial copy(sum)' 'sum = 0;' 'acc loop' '' sum
is_quiet
region parallel 'sum = 0;' 'acc loop vector' 'out[0] = sum;' 'out[0]'
is_quiet
