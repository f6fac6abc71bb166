void canonical_form(int n, int *a) {
  int i = 0;
#pragma omp for
  while (n) ; // error: expected a `for` loop
#pragma omp for
  for (; i < n; i++) ; // error: begins with `variable = start`
#pragma omp for
  for (float f = 0; f < n; f++) ; // error: an integer or a pointer
#pragma omp for
  for (i = 0; i * 2 < n; i++) ; // error: expected `i` compared
#pragma omp for
  for (i = 1; i < n; i *= 2) ; // error: something added to `i`
#pragma omp for
  for (i = 0; i != n; i += 2) ; // error: steps by 1 or -1
#pragma omp for
  for (i = 0; i < a[i]; i++) ; // error: the limit of this loop cannot depend on `i`
#pragma omp for collapse(2)
  for (i = 0; i < n; i++)
    a[i] = 0; // error: expected a `for` loop
#pragma omp for collapse(2)
  for (i = 0; i < n; i++) {
    int end = a[i];
    for (int j = 0; j < end; j++) ; // error: cannot depend on `end`
  }
#pragma omp for ordered(2)
  for (i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
#pragma omp ordered doacross(sink: j - 1, i) // error: expected `i`
#pragma omp ordered doacross(sink: i - 1) // error: names 2 loops
    }
}

int jumps(int n) {
#pragma omp for
  for (int i = 0; i < n; i++) {
    if (i == 1) continue;
    if (i == 2) break; // error: `break` cannot leave
  }
#pragma omp parallel
  return 1; // error: jump out
#pragma omp parallel
  goto out; // error: jump out
  goto in; // error: jump into
#pragma omp task
  { in:; }
out:
  return 0;
}

void nesting(int n) {
#pragma omp for
  for (int i = 0; i < n; i++) {
#pragma omp barrier // error: cannot stand inside `for`
#pragma omp masked // error: cannot stand inside `for`
    ;
#pragma omp ordered // error: a plain `ordered` clause
    ;
#pragma omp cancel parallel // error: directly inside `parallel`
#pragma omp scan inclusive(n) // error: an `inscan` reduction
#pragma omp parallel
    {
#pragma omp barrier
#pragma omp teams // error: directly inside `target`
      ;
    }
  }
#pragma omp critical(first)
#pragma omp critical(second)
#pragma omp critical(first) // error: cannot stand inside `critical`
  ;
#pragma omp simd
  for (int i = 0; i < n; i++)
#pragma omp task // error: cannot stand inside `simd`
    ;
#pragma omp target
  {
    n++;
#pragma omp teams // error: all that its `target` holds
    ;
#pragma omp target update to(n) // error: cannot stand inside `target`
  }
#pragma omp section // error: directly inside `sections`
  ;
}

void atomics(int x, int v, struct { int m; } whole) {
#pragma omp atomic
  x = v; // error: cannot govern this statement
#pragma omp atomic capture
  { v = whole.m; x++; } // error: cannot govern this statement
#pragma omp atomic compare
  if (x != v) x = v; // error: cannot govern this statement
#pragma omp atomic write
  whole = whole; // error: scalar
#pragma omp dispatch
  x++; // error: governs a call
}
