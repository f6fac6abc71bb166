// A directive keeps its meaning wherever it stands: in a `try` or another cut, beside a directive that lists a
// member, in a lambda whose call looks constant, and in a constructor that only a clause instantiates.
// So do alignments, the payloads of NaNs and the parts of a class that lie in its padding.
// flags: -std=c++23 -Werror=misleading-indentation
#include "check.h"
#include <initializer_list>

struct Members {
  int value = 0, other = 0, total = 0, *cursor = &other;

  void nested() {
#pragma omp target
#pragma omp teams distribute parallel for reduction(+ : value)
    for (int i = 0; i < 10; i++) value += i + other;
    CHECK(value == 45);

#pragma acc data copy(this[:1])
    {
#pragma acc parallel loop reduction(+ : value)
      for (int i = 0; i < 5; i++) value++;
#pragma acc serial
      value *= 2;
    }
    CHECK(value == 100);

#pragma omp target
#pragma omp parallel num_threads(1)
    {
      cursor = nullptr;
#pragma omp task private(cursor)
      cursor = &total;
    }
    CHECK(cursor == nullptr);
  }

  void tasks() {
#pragma omp taskgroup
    {
#pragma omp task firstprivate(value)
      value++;
#pragma omp task default(none) depend(out : value)
      value = 7;
    }
    CHECK(value == 7);
  }

  void copies() {
#pragma omp parallel private(value) num_threads(2)
    {
      value = 100;
      try {
#pragma omp task
        value = 1;
#pragma omp taskwait
#pragma omp critical
        total += value;
      } catch (...) {
      }
    }
    CHECK(total == 200 && value == 7);
  }
};

static void tasks_in_cuts() {
  int shared = 0, listed = 1, i, sum = 0;
#pragma omp parallel num_threads(2) firstprivate(listed)
#pragma omp single
  {
    int own = 2;
    try {
#pragma omp task
      shared = 5, listed = 6, own = 7;
#pragma omp taskloop
      for (i = 0; i < 4; i++) {
#pragma omp atomic
        sum += i;
      }
#pragma omp taskwait
    } catch (...) {
    }
    CHECK(listed == 1 && own == 2);
  }
  CHECK(shared == 5 && sum == 6);

  int visits[4] = {};
#pragma omp parallel num_threads(2)
  try {
#pragma omp loop
    for (int i = 0; i < 4; i++) visits[i]++;
  } catch (...) {
  }
#pragma omp target teams num_teams(2) map(visits)
  for (int step : {10}) {
#pragma omp loop
    for (int i = 0; i < 4; i++) visits[i] += step;
  }
  for (int count : visits) CHECK(count == 11);
}

static void openacc_in_cuts() {
  int sum = 0, cells[8] = {};
#pragma acc data copy(sum)
  for (int step : {1, 2}) {
#pragma acc parallel num_gangs(1) device_type(nvidia) vector_length(32)
    sum += step;
  }
  CHECK(sum == 3);

#pragma acc parallel num_gangs(2) copy(cells)
  for (int step : {1, 2}) {
#pragma acc loop
    for (int i = 0; i < 8; i++) cells[i] += step;
  }
#pragma acc parallel loop copy(cells)
  for (int row = 0; row < 2; row++)
    for (int step : {10, 20}) {
#pragma acc loop vector
      for (int i = 0; i < 4; i++) cells[row * 4 + i] += step;
    }
  for (int cell : cells) CHECK(cell == 33);

#pragma acc parallel num_gangs(4)
  for (int step : {1, 2}) {
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < 400; i++) sum += step;
  }
  CHECK(sum == 1203);

  int declared = 0;
#pragma acc declare copy(declared)
  for (int step : {1, 2}) {
#pragma acc parallel num_gangs(1)
    declared += step;
  }
#pragma acc update self(declared)
  CHECK(declared == 3);
}

static int copiers;
template <class T> struct Late {
  Late() {}
  Late(const Late &) {
#pragma omp parallel num_threads(3) reduction(+ : copiers)
    copiers++;
  }
};

constexpr int triangle(int count) {
  int sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 1; i <= count; i++) sum += i;
  return sum;
}
static_assert(triangle(4) == 10);

struct Assign {
  static inline int calls = 1;
  static void operator()(int &to, const int &from) { to = from; }
};

alignas(256) static char global_line[3];

struct Head {
  Head() {}
  long wide = 1;
  char narrow = 2;
};
struct Overlaid {
  [[no_unique_address]] Head head;
  char tail = 3;
};
struct Root {
  int root = 4;
};
struct Branch : virtual Root {
  int branch = 5;
};

static void values() {
  int result = 0;
#pragma omp target map(result)
  {
    int to = 0, from = 4;
    Assign assign;
    assign(to, from);
    result = to;
  }
  CHECK(result == 4);

  Overlaid overlaid;
  Branch branch;
  auto digits = [=] { return overlaid.head.narrow * 100 + overlaid.tail * 10 + branch.Root::root; };
#pragma omp target map(result)
  result = digits();
  CHECK(result == 234);

  Assign object;
#pragma omp parallel firstprivate(Assign::calls) num_threads(2)
  {
    Assign::calls = 9;
    CHECK(object.calls == 9);
    for (int expected : {9}) CHECK(object.calls == expected);
  }

  typedef char Aligned __attribute__((aligned(256)));
  alignas(256) char line[3] = {};
#pragma omp parallel firstprivate(line, global_line) num_threads(2)
  {
    Aligned own;
    volatile long addresses = (long)line | (long)global_line | (long)&own;
    CHECK(addresses % 256 == 0);
    volatile double tagged = __builtin_bit_cast(double, 0x7ff8000000000005ul);
    double copy = tagged;
    CHECK((__builtin_bit_cast(unsigned long, copy) & 7) == 5);
  }
}

int main() {
  Members members;
  members.nested();
  members.tasks();
  members.copies();
  tasks_in_cuts();
  openacc_in_cuts();
  values();

  auto count_threads = [] {
    int count = 0;
#pragma omp parallel reduction(+ : count) num_threads(3)
    count++;
    return count;
  };
  const int threads = count_threads();
  CHECK(threads == 3);

  Late<int> late;
#pragma omp task firstprivate(late)
  (void)&late;
#pragma omp taskwait
  CHECK(copiers == 3);
}
