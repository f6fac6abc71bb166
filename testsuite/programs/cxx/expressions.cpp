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

  Flags flags{1, 2, 3};
  auto hidden = [flags] { return flags.hidden; };
  IN_BOTH(EXPECT(hidden() == 2););
}
