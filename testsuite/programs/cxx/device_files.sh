# One program in three languages, whose kernels call each other's functions. Two files have the same
# inline functions, templates, inline variables and classes, and g++ compiles a third.
cat > common.h <<'END'
#pragma omp begin declare target
inline int made = 0;
struct Scale {
  int factor;
  Scale(int factor) : factor(factor) { made++; }
};
inline Scale scale(3);
#pragma omp end declare target

struct Source {
  virtual int value() const;
};
template <class T> T scaled(T x) {
#pragma omp target map(x)
  x *= scale.factor;
  return x;
}
inline int count() {
  static int calls;
#pragma omp target map(calls)
  calls++;
  return calls;
}
int other(), refuse(), read(const Source &);
extern "C" int in_c(int), in_fortran(int), in_cxx(int), from_c(int), from_fortran(int);
END
cat > main.cpp <<'END'
#include "common.h"
#include <cstdio>
namespace {
struct Own : Source {
  int value() const override { return 20; }
} own;
}
int main() {
  int mixed = 0, there = 0, first = count(), second = other();
#pragma omp target map(mixed, there, own)
  mixed = in_c(1) + in_fortran(1) + read(own), there = made;
  printf("%d %d %d %d %d %d %d", made, there, first, second, mixed, from_c(1), from_fortran(2));
  try {
    refuse();
  } catch (const Scale &thrown) {
    printf(" %d\n", scaled(thrown.factor));
  }
}
END
cat > other.cpp <<'END'
#include "common.h"
#include <vector>
namespace {
struct Own : Source {
  int value() const override { return 300; }
} own;
}
int Source::value() const { return 1; }
int read(const Source &source) { return source.value(); }
int in_cxx(int x) { return std::vector<int>(4, x).back() * scale.factor; }
int other() {
  Source plain;
  int sum = 0;
#pragma omp target map(sum, own, plain)
  sum = read(own) + read(plain);
  return sum + scaled(10) + count();
}
END
cat > part.c <<'END'
int in_cxx(int);
int in_c(int x) { return in_cxx(x) + 100; }
int from_c(int x) {
#pragma omp target map(x)
  x = in_cxx(x);
  return x;
}
END
cat > piece.f90 <<'END'
integer(4) function in_fortran(x) bind(c)
  integer(4), value :: x
  !$omp declare target
  in_fortran = 1000 * x
end
integer(4) function from_fortran(x) bind(c)
  integer(4), value :: x
  interface
    integer(4) function in_cxx(x) bind(c)
      integer(4), value :: x
      !$omp declare target
    end
  end interface
  !$omp target map(x)
  x = in_cxx(x)
  !$omp end target
  from_fortran = x
end
END
echo '#include "common.h"
int refuse() { throw Scale(scale.factor + 1); }' > plain.cpp
g++ -std=c++17 -c plain.cpp
flags=(-fopenmp --offload-arch=cpu,emu32)
ferry "${flags[@]}" -c part.c piece.f90
ferry++ "${flags[@]}" -O2 -c main.cpp
ferry++ "${flags[@]}" -c other.cpp
for objects in 'main.o other.o plain.o' 'plain.o other.o main.o'; do
    ferry++ "${flags[@]}" $objects part.o piece.o
    for device in cpu emu; do
        FERRY_DEVICE=$device prints '1 1 1 333 1123 3 6 12' ./a.out
    done
done
