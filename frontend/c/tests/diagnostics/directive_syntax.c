void names(int n) {
#pragma omp paralel // error: `paralel` is not a directive
#pragma omp // error: expected a directive
#pragma omp barrier nowait // error: `barrier` takes no `nowait` clause
#pragma omp parallel privat(n) // error: `privat` is not a clause
  ;
#pragma omp parallel private // error: expected an argument in parentheses
  ;
#pragma omp parallel private() // error: expected an argument
  ;
#pragma omp parallel private(n // error: never closed
  ;
#pragma omp parallel private(n,) // error: expected a name
  ;
#pragma omp parallel + // error: expected a clause
  ;
#pragma omp parallel if(n) if(n) // error: `if` is given twice
  ;
#pragma omp parallel if(target: n) // error: `target` is no part of `parallel`
  ;
#pragma omp parallel num_threads(n n) // error: unexpected `n`
  ;
#pragma omp parallel proc_bind(near) // error: expected `primary`, `master`, `close` or `spread`
  ;
#pragma omp parallel reduction(n) // error: expected an operator
  ;
#pragma omp teams distribute parallel // error: expected `for` after
  ;
#pragma omp target update // error: needs the clause `to` or `from`
#pragma omp taskwait nowait // error: `nowait` needs the clause `depend`
#pragma omp cancel // error: needs the clause
#pragma omp atomic read write // error: cannot stand together
  n = 1;
#pragma omp begin declare target // error: belongs outside a function
#pragma omp error message("stop here") // error: stop here
#pragma omp error severity(warning) message("take care") // warning: take care
}

#pragma omp barrier // error: belongs inside a function
