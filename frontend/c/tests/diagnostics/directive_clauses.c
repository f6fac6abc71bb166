struct Record { int bits : 3; int *data; };
int per_thread;
#pragma omp threadprivate(per_thread)

void sharing(int n, int *p, double real, const int fixed, struct Record record) {
#pragma omp parallel private(n) shared(n) // error: `n` is already listed in `private`
  ;
#pragma omp parallel private(missing) // error: missing
  ;
#pragma omp parallel private(record.data) // error: expected a name
  ;
#pragma omp parallel private(fixed) // error: cannot take a constant
  ;
#pragma omp parallel shared(per_thread) // error: is threadprivate
  ;
#pragma omp parallel private(per_thread) // error: is threadprivate
  ;
#pragma omp parallel copyin(n) // error: is not threadprivate
  ;
#pragma omp parallel reduction(+: p) // error: there is no reduction `+`
  ;
#pragma omp parallel reduction(&: real) // error: there is no reduction `&`
  ;
#pragma omp parallel reduction(inscan, +: n) // error: `inscan` belongs on
  ;
#pragma omp parallel allocate(n) // error: no clause here makes `n` private
  ;
#pragma omp parallel num_threads(0) // error: at least 1
  ;
#pragma omp parallel num_threads(real) // error: expected an integer
  ;
#pragma omp parallel default(none) shared(p)
  {
    static int inside;
    int local = inside + per_thread;
    *p = local;
    *p = n; // error: `n` is used here
  }
}

void loops(int n, double real) {
#pragma omp for collapse(n) // error: integer constant
  for (int i = 0; i < n; i++) ;
#pragma omp for schedule(auto, 4) // error: takes no chunk size
  for (int i = 0; i < n; i++) ;
#pragma omp for schedule(nonmonotonic: dynamic) ordered // error: cannot be `nonmonotonic`
  for (int i = 0; i < n; i++) ;
#pragma omp simd safelen(4) simdlen(8) // error: `simdlen` exceeds `safelen`
  for (int i = 0; i < n; i++) ;
#pragma omp simd linear(real) // error: neither an integer nor a pointer
  for (int i = 0; i < n; i++) ;
#pragma omp taskloop grainsize(2) num_tasks(2) // error: cannot stand together
  for (int i = 0; i < n; i++) ;
#pragma omp interchange permutation(1, 1) // error: once each
  for (int i = 0; i < n; i++) ;
}

void maps(int n, int *p, struct Record record) {
  int fixed[4];
#pragma omp target enter data map(from: n) // error: maps with `to` or `alloc`
#pragma omp target exit data map(to: n) // error: maps with `from`
#pragma omp target enter data map(to, alloc: n) // error: already has a modifier
#pragma omp target enter data map(to: p[0:n:2]) // error: take a stride
#pragma omp target enter data map(to: p[0:-1]) // error: negative
#pragma omp target enter data map(to: p[:]) // warning: this section is empty
#pragma omp target enter data map(to: fixed[2:3]) // warning: only 4 elements
#pragma omp target enter data map(to: n[0:1]) // error: only an array or a pointer
#pragma omp target enter data map(to: n + 1) // error: expected a variable
#pragma omp target enter data map(to: record.bits) // error: is a bit-field
#pragma omp target enter data map(mapper(deep), to: record) // error: no mapper of this name
#pragma omp target update to(p[1:]) // error: must be given
#pragma omp target update to(p[0:n:0]) // error: must be positive
#pragma omp target update to(([2][2])n) // error: only a pointer
#pragma omp target update to(iterator(i = 0): p[i]) // error: name = begin : end
#pragma omp target map(delete: n) // error: only `target exit data`
  ;
#pragma omp target map(n) firstprivate(n) // error: both mapped and `firstprivate`
  ;
#pragma omp target defaultmap(to) defaultmap(from: scalar) // error: an earlier `defaultmap`
  ;
#pragma omp target is_device_ptr(n) // error: neither a pointer nor an array
  ;
#pragma omp target device(ancestor: 1) // error: needs `requires reverse_offload`
  ;
#pragma omp task depend(in: omp_all_memory) // error: needs `out` or `inout`
  ;
}
