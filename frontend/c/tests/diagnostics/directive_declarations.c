struct Pair { int first, second; };
struct Incomplete;
int global, function(int), other(double);

#pragma omp declare target link(function) // error: takes only variables
#pragma omp declare target enter(missing) // error: not declared
#pragma omp declare target enter(function) indirect device_type(host) // error: needs `device_type(any)`
#pragma omp declare target link(global)
#pragma omp declare target enter(global) // error: both linked
#pragma omp end declare target // error: no `begin declare target` is open

#pragma omp declare reduction(+: int: omp_out += omp_in) // error: cannot be declared
#pragma omp declare reduction(merge: struct Pair) // error: name: types: combiner
#pragma omp declare reduction(merge: struct Incomplete: 0) // error: incomplete
#pragma omp declare mapper(int number) map(number) // error: only a struct or a union
#pragma omp declare mapper(struct Pair pair) map(pair.first)
#pragma omp declare mapper(struct Pair pair) map(pair.second) // error: already has a default mapper

#pragma omp requires atomic_default_mem_order(seq_cst)
#pragma omp requires atomic_default_mem_order(relaxed) // error: another order

#pragma omp declare variant(other) match(construct={parallel}) // error: the variant has the type
int first_base(int);
#pragma omp declare variant(function) match(construct={single}) // error: expected `target`
int second_base(int);
#pragma omp declare variant(function) match(device={colour(red)}) // error: no such trait
int third_base(int);
#pragma omp declare variant(function) match(device={kind(gpu)}) // error: a function's declaration must follow
int no_function;

void scopes(int local, struct Pair pair) {
#pragma omp threadprivate(local) // error: only static variables
#pragma omp declare target enter(local) // error: only static variables
#pragma omp declare reduction(scaled: int: omp_out += local * omp_in) // error: cannot use `local`
  {
#pragma omp declare reduction(merge: struct Pair: omp_out.first += omp_in.first)
#pragma omp parallel reduction(merge: pair)
    ;
#pragma omp allocate(local) // error: the block that declares this
  }
#pragma omp parallel reduction(merge: pair) // error: there is no reduction `merge`
  ;
}

#pragma omp begin declare target // error: `end` is missing
