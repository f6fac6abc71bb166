// C's checks of clauses hold in templates and methods, and each fault is reported once.
struct Pair { int first, second; };

template <class T> struct Grid {
  T *cells;
  Pair pair;
  const int size = 4;
  void run(T scale) {
#pragma omp parallel reduction(max : pair) // error: there is no reduction `max` for the type of `pair`
    pair.first++;
#pragma omp parallel private(scale) shared(scale) // error: `scale` is already listed in `private`
    scale++;
#pragma omp parallel default(none)
    cells[0] = scale; // error: `scale` is used here, and no clause says how it is shared
#pragma omp parallel copyin(scale) // error: `scale` is not threadprivate
    scale++;
  }
};

template struct Grid<int>;
template struct Grid<float>;
