// Variants and `bind` apply to every call: outside constructs, in callees, and with classes by value.
#include "check.h"
#include <complex>

using Number = std::complex<int>;

Number in_parallel(Number n) { return n + 10; }
Number on_device(Number n) { return n + 100; }
Number when_asked(Number n);
bool is_asked;
#pragma omp declare target enter(is_asked)
#pragma omp declare variant(in_parallel) match(construct = {parallel})
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
#pragma omp declare variant(when_asked) match(user = {condition(score(50) : is_asked)})
Number shifted(Number n) { return n; }
Number when_asked(Number n) { return shifted(n) + 1000; }

template <class T> int through(T n) { return shifted(Number(n)).real(); }

struct Meter {
  int base = 5;
  int on_device() const { return -base; }
#pragma omp declare variant(on_device) match(construct = {target})
  int read() const { return base; }
};

namespace shapes {
int sides(int n) { return n; }
int sides(double) { return 0; }
#pragma omp begin declare variant match(device = {kind(nohost)})
static int twice(int n) { return 2 * n; }
int sides(int n) { return twice(sides(n)); }
#pragma omp begin declare variant match(implementation = {vendor(unknown)})
int sides(int n) { return never_declared(n); }
#pragma omp barrier
#pragma omp end declare variant
#pragma omp end declare variant
}

#pragma acc routine seq bind(bound)
int unbound(Number) { return 0; }
int bound(Number) { return 1; }

auto tripled = [](int n) { return 3 * n; };
#pragma acc routine seq bind(tripled)
int same(int n) { return n; }
#pragma acc routine seq bind("negated")
auto itself = [](int n) { return n; };
int negated(int n) { return -n; }
int call_unbound() { return unbound(0); }

int main() {
  int seen[6];
  Meter meter;
  CHECK(through(1) == 1 && meter.read() == 5 && shapes::sides(3) == 3 && call_unbound() == 0);
#pragma omp parallel num_threads(1)
  seen[0] = shifted(1).real(), seen[1] = through(1);
  CHECK(seen[0] == 11 && seen[1] == 1);

#pragma omp target map(from : seen)
  {
    seen[0] = shifted(1).real(), seen[1] = through(1), seen[2] = call_unbound() + unbound(0);
    seen[3] = [&] { return Number(meter.read()); }().real();
    seen[4] = shapes::sides(3) + shapes::sides(3.0);
    seen[5] = same(itself(2));
  }
  CHECK(seen[0] == 101 && seen[1] == 101 && seen[2] == 2 && seen[3] == -5 && seen[4] == 6);
  CHECK(seen[5] == -6 && same(itself(2)) == 2);

  is_asked = true;
  CHECK(shifted(1).real() == 1001 && through(1) == 1001);
}
