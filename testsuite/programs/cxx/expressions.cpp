// Where C++ and C read the same words differently, a construct keeps C++'s meaning.
// flags: -std=c++20
#include "check.h"
#include <algorithm>
#include <cmath>
#include <new>

enum Side { left, right };

struct Counter {
  int last = 0;
  int next() { return ++last; }
};

struct Cell {
  int value;
  Cell &operator+=(int more) { return value += more, *this; }
  Cell &operator=(int other) { return value = other, *this; }
  Cell &append(int digit) { return value = value * 10 + digit, *this; }
  Cell &operator<<(int digit) { return append(digit); }
};

struct Plain {
  int value;
};

struct Part {
  int *ends;
  ~Part() { *ends += 1; }
};

struct Whole {
  Part part;
  ~Whole() { *part.ends += 10; }
};

struct Flags {
  char first;
  int hidden : 8;
  int last;
};

struct Point {
  int x, y[2];
  Point moved(int by) const { return {x + by, {y[0] + by, y[1]}}; }
};

static Point swapped(Point p) { return p = Point{p.y[0], {p.x}}, p; }
static Point climbed(Point p, int steps) { return steps ? climbed(p.moved(1), steps - 1) : p; }
typedef int __attribute__((may_alias)) AnyInt;
static float punned(float *real, AnyInt *bits) { return *real = 1, *bits = 0, *real; }
static int raise(int &x) { return x += 10; }
static int *skip(int *&p) { return p++; }
static int pair(const int &first, int second) { return first * 10 + second; }
namespace own {
static double sqrt(double x) { return x + 1; }
double fabs(double x) { return x - 1; }
} // namespace own

// Returns the line of the first fault.
#define EXPECT(condition) fault = fault || (condition) ? fault : __LINE__
#define IN_BOTH(...)                                                                               \
  _Pragma("omp target map(fault)") { __VA_ARGS__ }                                                 \
  _Pragma("omp parallel num_threads(1)") { __VA_ARGS__ }                                           \
  if (fault)                                                                                       \
    printf("line %d\n", fault);                                                                    \
  CHECK(!fault)

int main() {
  int fault = 0, minus = -1;
  Side side = left;
  // An enumeration is promoted to `int`.
  IN_BOTH(EXPECT(side - 1 < 0); EXPECT(minus < side); EXPECT((side + minus) / 2.0 == -0.5););

  // The right of an assignment comes before its left.
  IN_BOTH(Counter c; int a[4] = {}; a[c.next()] = c.next(); EXPECT(a[2] == 1););
  IN_BOTH(Counter c; int a[4] = {}; a[c.next()] += c.next(); EXPECT(a[2] == 1););
  IN_BOTH(int x = 1; x += raise(x); EXPECT(x == 22););
  IN_BOTH(int i = 1, a[4] = {}; a[i] = i++; EXPECT(a[2] == 1););
  IN_BOTH(int i = 1, a[4] = {}; a[i++] = i; EXPECT(a[1] == 1););
  IN_BOTH(int i = 1, a[4] = {}; a[i++] += i; EXPECT(a[1] == 1););
  IN_BOTH(int i = 1, a[4] = {}; a[i] = ++i; EXPECT(a[2] == 2););
  IN_BOTH(int i = 1; i = i++ + 5; EXPECT(i == 6););
  IN_BOTH(int i = 1; i += i++; EXPECT(i == 3););
  IN_BOTH(Counter c; Cell a[4] = {}; a[c.next()] += c.next(); EXPECT(a[2].value == 1););
  IN_BOTH(Counter c; Cell a[4] = {}; a[c.next()] = c.next(); EXPECT(a[2].value == 1););
  IN_BOTH(Counter c; Plain a[4] = {{5}, {6}, {7}, {8}}; a[c.next()] = a[c.next()];
          EXPECT(a[2].value == 6););

  // Shifts, subscripts, chains of calls and lists go from left to right.
  IN_BOTH(int i = 1; EXPECT(i << i++ == 2););
  IN_BOTH(int i = 1; EXPECT(i++ << i == 4););
  IN_BOTH(int a[3] = {5, 6, 7}, *p = a; EXPECT(p[*skip(p) - 5] == 5););
  IN_BOTH(int a[3] = {5, 6, 7}, *p = a; EXPECT(p[(p++, 0)] == 5););
  IN_BOTH(int a[3] = {5, 6, 7}, i = 0; EXPECT(i[(i++, a)] == 5););
  IN_BOTH(Counter c; Cell cell{}; cell << c.next() << c.next(); EXPECT(cell.value == 12););
  IN_BOTH(int i = 1; Cell cell{}; cell.append(i++).append(i++); EXPECT(cell.value == 12););
  IN_BOTH(int i = 1; Cell cell{}; cell.append(i).append(++i); EXPECT(cell.value == 12););
  IN_BOTH(int i = 1, a[3] = {i, i++, i}; EXPECT(a[0] == 1 && a[1] == 1 && a[2] == 2););

  // A reference sees what happens to its object after it is bound.
  IN_BOTH(int a = 2, b = 1; EXPECT(pair(std::max(a, b), a++) == 32););
  IN_BOTH(int a = 1 << 30; EXPECT((a << 1) < 0); EXPECT((minus << 1) == -2););

  // A destructor ends the members too.
  IN_BOTH(int ends = 0; alignas(Whole) char room[sizeof(Whole)];
          Whole *whole = new (room) Whole{{&ends}}; whole->~Whole(); EXPECT(ends == 11););

  IN_BOTH(int n = 0; for (int i = 0; i < 9; i++) {
    ({ if (i == 3) break; });
    n += ({ if (i == 1) continue; 1; });
  } EXPECT(n == 2););
  IN_BOTH(int *nothing = nullptr; (void)*nothing; EXPECT(!nothing););

  // A function is not the library's for having its name.
  IN_BOTH(double x = 4; EXPECT(own::sqrt(x) == 5 && own::fabs(x) == 3 && std::sqrt(x) == 2);
          EXPECT(std::sqrt(float(x)) == 2 && std::fabs(-x) == 4););

  // Classes that are only bytes are values, as C's structs are.
  IN_BOTH(Point p = {1, {2, 3}}, q = swapped(p).moved(10);
          EXPECT(p.x == 1 && q.x == 12 && q.y[0] == 11 && q.y[1] == 0););
  IN_BOTH(Point p{5, {p.x + 1}}; p = {p.y[0], {p.x}}; EXPECT(p.x == 6 && p.y[0] == 5););
  IN_BOTH(EXPECT(climbed({0, {4, 5}}, 3).y[0] == 7););

  IN_BOTH(double nan = NAN, one = -minus; EXPECT(std::max(one, nan) == 1 && std::min(one, nan) == 1);
          EXPECT(std::isnan(std::max(nan, one)) && std::max<int>(2.5, std::min(minus, 7)) == 2););
  IN_BOTH(Counter c; EXPECT(std::max(c.next(), 0) == 1 && c.last == 1););
  IN_BOTH(float real; EXPECT(punned(&real, (AnyInt *)&real) == 0););
  IN_BOTH(int n = 3, sum = 0; while (int left = n--) sum += left; EXPECT(sum == 6););

  Flags counts{1, 2, 3};
#pragma omp target teams distribute parallel for map(counts)
  for (int i = 0; i < 100; i++) {
#pragma omp atomic
    counts.hidden = counts.hidden - 1;
  }
  CHECK(counts.first == 1 && counts.hidden == -98 && counts.last == 3);

  // The device's copy of a scalar counts, whichever directive of the function made it.
  int factor = 2, product = 0;
#pragma acc enter data copyin(factor)
#pragma acc serial present(factor)
  factor = 5;
#pragma acc kernels
  product = factor * 3;
#pragma acc exit data delete (factor)
  CHECK(product == 15);

  Flags flags{1, 2, 3};
  auto hidden = [flags] { return flags.hidden; };
  IN_BOTH(EXPECT(hidden() == 2););
}
