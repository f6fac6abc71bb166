# A loop gets the same decisions and the same code in C++ as in C, however its body is wrapped.

for language in c c++; do
    ferry -x $language -O2 -fopenacc --offload-arch=sm_90 --offload-device-only -S --explain \
        "$HERE/parts/twins.c" -o twins.ptx >"$language.txt" 2>&1
    grep -c 'ld\.global\.nc' twins.ptx >>"$language.txt"
done
grep -q flat c.txt
diff c.txt c++.txt

cat >values.cpp <<'END'
#include <algorithm>
#include <cmath>
struct Pair { float x, y; };
inline Pair operator+(Pair a, Pair b) { return {a.x + b.x, a.y + b.y}; }
inline Pair operator*(const Pair &a, float b) { return Pair{a.x * b, a.y * b}; }
inline int twice(const int &x) { return 2 * x; }
void read(int *);

float classes(int n, Pair *__restrict a, const Pair *b, float most) {
#pragma acc kernels present(a[:n], b[:n])
  for (int i = 0; i < n; i++) a[i] = a[i] + (b[i] + Pair{1, 2}) * most;
#pragma acc kernels present(a[:n])
  for (int i = 0; i < n; i++) most = std::max(most, std::abs(a[i].x));
  return most;
}

void references(int n, int *a) {
  int limit;
  read(&limit);
#pragma omp target teams distribute parallel for
  for (int i = 0; i < std::min(n, limit); i++) a[i] = std::min(a[i], limit) + twice(limit);
}
END
ferry++ -Werror -fopenmp -fopenacc --offload-arch=sm_90 --explain -fsyntax-only values.cpp >values.txt 2>&1
[[ $(grep -oP '^  kernel +\K\S+' values.txt | xargs) == 'flat grid-stride flat' ]]

cat >plain.c <<'END'
void scale(int n, double *x, const double *y, double factor) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) x[i] = factor * y[i];
}
END

# wrapped TEXT: TEXT does what `scale` does, through `each`.
wrapped() {
    cat >wrapped.cpp <<END
template <class Body> void each(int n, const Body &body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) body(i);
}
template <class T> struct View {
  T *data;
  T &operator[](int i) const { return data[i]; }
};
void scale(int n, double *x, const double *y, double factor) { $1 }
END
    instructions wrapped.cpp >wrapped.txt
    diff plain.txt wrapped.txt
}

# Registers and parameters may come in another order.
instructions() {
    prints ' flat ' ferry -O2 -fopenmp --offload-arch=sm_90 --offload-device-only -S --explain "$1" -o kernel.ptx
    grep -oP '^\t(@\S+ )?\K[a-z][a-z0-9.]*' kernel.ptx | sort
}

instructions plain.c >plain.txt
wrapped 'each(n, [=](int i) { x[i] = factor * y[i]; });'
wrapped 'each(n, [&](auto i) { x[i] = factor * y[i]; });'
wrapped 'View<double> to{x}; View<const double> from{y}; each(n, [=](int i) { to[i] = factor * from[i]; });'
wrapped 'auto inner = [=](int i) { return factor * y[i]; }; each(n, [=](int i) { x[i] = inner(i); });'
