// Faults in directives are reported at the user's own words.
struct Fixed { Fixed(int); };
struct Alone { Alone(); Alone(const Alone &) = delete; void operator=(const Alone &) = delete; };

void copies(Fixed fixed, Alone &alone, int n) {
#pragma omp parallel private(fixed) // error: `Fixed` has no default constructor
  (void)&fixed;
#pragma omp target firstprivate(alone) // error: `Alone` has no copy constructor
  (void)&alone;
#pragma omp parallel for lastprivate(alone) // error: `Alone` has no copy assignment
  for (int i = 0; i < n; i++) (void)&alone;
}
