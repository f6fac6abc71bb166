// What `declare target` means for the variables and functions that Clang compiles.
// flags: -DN=1 -DT=2
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <array>
#include <omp.h>
#include <openacc.h>
#include <vector>

// These two come along, as an initialiser names them.
int backing[2] = {30, 40};
static int start = 10;

#pragma omp begin declare target
#include <iostream>

struct Origin {
  int side, number;
  Origin(int number = 2) : side(omp_is_initial_device() ? 0 : 1), number(number) {}
  int next() const { return number + 1; }
};
Origin first(start), several[3];
static Origin second(first.next());
std::vector<int> squares{1, 4, 9};
int *pointer = backing + 1;
int derived = second.next();
inline Origin shared(12);
#pragma omp end declare target

int on_host = first.next() + rand() * 0;

std::array<int, 4> linked{1, 2, 3, 4};
static int hidden[2] = {5, 6};
#pragma omp declare target link(linked, hidden)

int only_there = 8;
#pragma omp declare target enter(only_there) device_type(nohost)

static int twice(int x) { return Origin(2 * x).number + 100 * Origin().side; }
#pragma omp declare target enter(twice) indirect

// The temporaries keep these from being restated as C.
int through_links(int i) { return Origin(linked[i] + linked.back() + hidden[1]++).number; }
int call(int (*function)(int)) { return function(Origin(only_there).number); }
int where() { return Origin(acc_on_device(acc_device_not_host) + 2 * acc_on_device(acc_device_host)).number; }

// A constructor may offload, and so may a destructor.
struct Early {
  int seen = 0;
  Early() {
#pragma omp target map(from : seen)
    seen = first.side;
  }
  ~Early() {
    int late = 0;
#pragma omp target map(from : late)
    late = first.side;
    if (late != 1) _Exit(1);
  }
} early;

int main() {
  CHECK(early.seen == 1 && on_host == 11);
  first.number = -1;
  int sides = 0, numbers = 0;
#pragma omp target map(sides, numbers)
  {
    sides = first.side + second.side + several[2].side + shared.side;
    numbers = first.number + second.number + shared.number + squares[2] + derived + *pointer;
  }
  CHECK(sides == 4 && numbers == 10 + 11 + 12 + 9 + 12 + 40);
#pragma omp target update from(first)
  CHECK(first.number == 10);

  int (*function)(int) = twice;
  int results[3];
  linked[1] = 20;
#pragma omp target map(linked, hidden) map(from : results)
  {
    results[0] = through_links(1);
    results[1] = call(function);
    results[2] = where();
  }
  CHECK(results[0] == 30 && hidden[1] == 7 && results[1] == 116 && results[2] == 1);
  CHECK(where() == 2);
}
