// The standard library in kernels. Each function runs on the host too, which says what is right.
// flags: -std=c++20
// prints: 7 2.50 word 123456789012 x
#include "check.h"
#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdarg>
#include <functional>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <span>
#include <tuple>
#include <vector>

template <class T> double reals(T x) {
  int exponent;
  T whole, sum = std::sqrt(x) + std::sin(x) * std::exp(x) + std::pow(x, 2) + std::pow(x, T(1.5));
  sum += std::hypot(x, T(2)) + std::fmod(x, T(0.75)) + std::abs(-x) + std::erf(x) + std::cbrt(x);
  sum += std::frexp(x, &exponent) + std::modf(x, &whole) + std::ldexp(x, 3) + std::lround(x);
  sum += std::isnan(x) + std::isfinite(x) + std::signbit(-x) + std::fpclassify(x) + std::llrint(x);
  sum += std::fmax(x, std::numeric_limits<T>::lowest()) + std::lerp(x, T(4), T(0.5));
  sum += __builtin_powi(x, exponent);
  return sum + exponent + whole + std::atan2(x, T(1)) + std::log1p(x) + std::floor(x);
}

template <class T> double complexes(T x) {
  std::complex<T> z(x, 1), w(2, -x);
  z = z * w / (z + T(3)) + std::exp(w) + std::sqrt(z) + std::pow(z, w) + std::pow(z, 3) + std::log(w);
  return std::abs(z) + std::arg(z) + std::norm(std::conj(w)) + std::polar(x, x).imag();
}

double sequences(int seed) {
  std::array<int, 40> all;
  std::iota(all.begin(), all.end(), seed);
  std::transform(all.begin(), all.end(), all.begin(), [](int it) { return it * 37 % 41; });
  std::span<int> part = std::span(all).subspan(3, 30);
  std::sort(part.begin(), part.end(), std::greater<>());
  std::rotate(all.begin(), all.begin() + 5, all.end());
  std::partial_sum(all.begin(), all.begin() + 4, all.begin());
  auto [least, most] = std::minmax_element(part.begin(), part.end());
  auto [a, b] = std::make_tuple(*least, double(*most));
  assert(a <= b);
  return a + 2 * b + std::inner_product(part.begin(), part.end(), all.begin(), 0) + all.at(seed) +
         std::optional(std::clamp(seed, 1, 2)).value();
}

struct alignas(128) Wide {
  int value = 5;
};

double heap(int count) {
  std::vector<double> grown;
  for (int i = 0; i < 10 * count; i++) grown.push_back(i);
  std::vector<char> letters(count, 'a');
  auto one = std::make_unique<int>(count);
  auto several = std::make_unique<Wide[]>(count);
  Wide *wide = new (std::nothrow) Wide;
  int *numbers = new (std::nothrow) int[count]();
  double sum = std::reduce(grown.begin(), grown.end()) + *one + several[count - 1].value +
               letters.back() + numbers[count - 1] + wide->value + std::uintptr_t(wide) % 128 +
               std::uintptr_t(several.get()) % 128;
  delete wide;
  delete[] numbers;
  return sum;
}

double chance(int seed) {
  std::minstd_rand engine(seed);
  std::function<int(int)> add = [kept = std::make_shared<int>(seed)](int x) { return x + *kept; };
  CHECK(std::abs(std::log(seed * 0.7L) - std::log(seed * 0.7)) < 1e-15);
  return std::uniform_real_distribution(1.0, 2.0)(engine) + add(std::div(-7, seed).rem) +
         std::div(9L, long(seed)).quot;
}

double total(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count--) {
    sum += va_arg(list, int);
    sum += va_arg(list, double);
    sum += va_arg(list, int);
    sum += va_arg(list, int);
    sum += *va_arg(list, long *);
  }
  va_end(list);
  return sum;
}

double further(int seed) {
  long far = 1000;
  return total(2, seed, 0.5, 3, 4, &far, 5, 0.25, 6, 7, &far);
}

int counter(int &made) {
  static int first = ++made + 40;
  return first;
}

template <class... Ts> void say(std::tuple<Ts...> all) {
  std::apply([](auto... each) { printf("%d %.2f %s %ld %c\n", each...); }, all);
}

std::array<double, 8> everything(int n) {
  return {reals(n + 0.3), reals(n + 0.3f), complexes(n * 0.5), complexes(n * 0.5f),
          sequences(n),   heap(n),         further(n),      chance(n)};
}

int main() {
  std::array<double, 8> results[3];
#pragma omp target teams distribute parallel for map(from : results)
  for (int i = 0; i < 3; i++) results[i] = everything(i + 1);
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 8; j++) CHECK(std::abs(results[i][j] / everything(i + 1)[j] - 1) < 1e-5);

  int made = 0, sum = 0;
#pragma omp target teams distribute parallel for map(made) reduction(+ : sum)
  for (int i = 0; i < 200; i++) sum += counter(made);
  CHECK(made == 1 && sum == 200 * 41);

#pragma omp target
  say(std::make_tuple(7, 2.5f, "word", 123456789012, 'x'));
}
