int global;
#pragma acc declare copyout(global) // error: belongs in a function
#pragma acc update device(global) // error: belongs inside a function
#pragma acc routine(global) seq // error: expected a function
#pragma acc routine gang vector // error: cannot stand together
void two_levels(void);

#pragma acc routine vector
void lanes(int n) {
#pragma acc loop worker // error: a `vector` routine cannot hold a `worker` loop
  for (int i = 0; i < n; i++) ;
}

void clauses(int n, int *p) {
#pragma acc kernels private(n) // error: `kernels` takes no `private` clause
  ;
#pragma acc serial num_gangs(2) // error: `serial` takes no `num_gangs` clause
  ;
#pragma acc parallel num_gangs(1, 2, 3, 4) // error: at most three dimensions
  ;
#pragma acc parallel device_type(nvidia) copy(n) // error: must come before `device_type`
  ;
#pragma acc parallel async(1) async(2) // error: given twice
  ;
#pragma acc data copyin(zero: n) // error: expected `readonly`
  ;
#pragma acc enter data copyout(n) // error: takes no `copyout` clause
#pragma acc update if(n) // error: needs the clause
#pragma acc init device_type(abacus) // error: expected `default`, `host`
#pragma acc loop seq gang // error: cannot stand together
  for (int i = 0; i < n; i++) ;
#pragma acc data copy(p[:n])
#pragma acc parallel default(none)
  *p = n; // error: `n` is used here
}

void nesting(int n) {
#pragma acc parallel loop vector
  for (int i = 0; i < n; i++) {
#pragma acc loop gang // error: a `gang` loop cannot stand inside a `vector` loop
    for (int j = 0; j < n; j++) ;
#pragma acc update self(n) // error: cannot stand inside `parallel`
  }
#pragma acc parallel loop gang(dim: 2)
  for (int i = 0; i < n; i++)
#pragma acc loop gang
    for (int j = 0; j < n; j++)
#pragma acc loop gang // error: cannot stand inside a `gang` loop
      for (int k = 0; k < n; k++) ;
#pragma acc data copy(n)
  return; // error: jump out
}
