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
