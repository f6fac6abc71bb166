# The mathematics in a function that Clang compiles costs what it does in C.
cat > kernel.c <<'END'
double term(double, float);
void apply(int n, double *a, const float *b) {
#pragma omp target teams distribute parallel for map(a[0:n], b[0:n])
  for (int i = 0; i < n; i++) a[i] = term(a[i], b[i]);
}
int main(void) {}
END
cat > term.c <<'END'
#include <math.h>
double term(double x, float y) {
  double product = sqrt(x) * fabs(x);
  return product + fmax(x, 1) + pow(x, 2) + exp(x) + (sqrtf(y) + floorf(y));
}
END
cat > term.cpp <<'END'
#include <cmath>
extern "C" double term(double x, float y) {
  double product = std::sqrt(x) * std::abs(x);
  return product + std::fmax(x, 1) + std::pow(x, 2) + std::exp(x) + (std::sqrt(y) + std::floor(y));
}
END
for ending in c cpp; do
    ferry++ -fopenmp -O2 --offload-arch=sm_90 -x c kernel.c -x ${ending/pp/++} term.$ending -o $ending
    strings $ending | sed -n '/\.entry /,/^}/p' | awk '/;$/ && !/\.reg/ { print $1 }' | sort > $ending.operations
done
grep -q sqrt.rn.f64 c.operations
diff c.operations cpp.operations
