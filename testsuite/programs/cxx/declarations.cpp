// Declarative directives on templates, static members, lambdas and objects with constructors.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>
#include <string>

template <class T, int N> struct Table { static T cells[N]; };
template <class T, int N> T Table<T, N>::cells[N] = {1};
template <class T> T scale = 2;
template <class T> T scaled(T x) { return x * scale<T> + Table<int, 2>::cells[0]; }
struct Limits { static int most; };
int Limits::most = 3;
#pragma omp declare target enter(Table<int, 2>::cells, scale, scaled, scaled<long>, Limits::most)

#pragma omp begin declare target
template <class T> struct Counter { static inline T count = 4; };
template <class T> T offset = 5;
#pragma omp end declare target

template <class T> void fill(T *row, int n) {
#pragma acc loop vector
  for (int i = 0; i < n; i++) row[i] = i;
}
#pragma acc routine(fill) vector

#pragma acc routine seq
auto negated = [](int x) { return -x; };

std::string label = "first";
#pragma omp threadprivate(label)

struct Named { std::string name = "fresh"; };
struct Product { long value; };
struct Result : Named, Product {};
#pragma omp declare reduction(times : Product : omp_out.value *= omp_in.value) initializer(omp_priv{1})

int main() {
  int seen = 0;
  Table<int, 2>::cells[0] = scale<int> = Limits::most = Counter<int>::count = offset<int> = 0;
#pragma omp target map(from : seen)
  seen = scaled(100) + 10 * Limits::most + 1000 * Counter<int>::count + 10000 * offset<int>;
  CHECK(seen == 54231);

  int rows[4][40];
#pragma acc routine vector
  auto negate = [](int *row, int n) {
#pragma acc loop vector
    for (int i = 0; i < n; i++) row[i] = negated(row[i]);
  };
#pragma acc parallel loop gang copyout(rows)
  for (int r = 0; r < 4; r++) {
    fill(rows[r], 40);
    negate(rows[r], 40);
  }
  CHECK(rows[3][39] == -39);

  label = "a label that is too long for the string itself";
#pragma omp parallel copyin(label) num_threads(3)
  {
    CHECK(label.size() > 40);
#pragma omp barrier
#pragma omp single copyprivate(label)
    label = "last";
    CHECK(label == "last");
  }

  Result result;
  result.name = "mine", result.value = 2;
#pragma omp parallel reduction(times : result) num_threads(3) default(none) shared(stderr)
  {
    static int arrivals;
#pragma omp atomic
    arrivals++;
    CHECK(result.name == "fresh");
    result.value *= 3;
  }
  CHECK(result.value == 54 && result.name == "mine");
}
