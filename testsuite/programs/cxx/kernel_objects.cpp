// Each copy that a kernel makes of an object is constructed in place, and destroyed, once.
#include "tracked.h"

static bool device_saw(int made, int copied, int assigned) {
#pragma omp target update from(counts)
  bool is_right = saw(made, copied, assigned);
#pragma omp target update to(counts)
  return is_right;
}

struct Owner {
  int calls = 0;
  void call() {
#pragma omp target defaultmap(firstprivate)
    calls++;
  }
};

int main() {
  Tracked one(5), row[3];
  int seen = 0;
  counts = {};

  for (int offloads = 0; offloads < 2; offloads++) {
#pragma omp target firstprivate(one) private(row) map(seen) if (offloads)
    seen += one.get() + row[2].get(), one.value++;
    CHECK(offloads ? device_saw(3, 1, 0) : saw(3, 1, 0));
  }
#pragma omp target defaultmap(firstprivate : aggregate) map(seen)
  seen += one.get();
  CHECK(device_saw(0, 1, 0) && seen == 15 && one.get() == 5);

#pragma omp target teams num_teams(2) firstprivate(one) reduction(+ : seen)
#pragma omp parallel num_threads(3) firstprivate(one) reduction(+ : seen)
  seen += one.get();
  CHECK(device_saw(0, 8, 0) && seen == 45);

#pragma omp target teams distribute parallel for firstprivate(one) private(row) reduction(+ : seen)
  for (int i = 0; i < 100; i++) seen += one.get() + row[1].get();
  CHECK(device_saw(-1, -1, 0) && seen == 545);

#pragma omp target teams distribute parallel for reduction(sum : one, row) reduction(+ : seen) \
    num_teams(3) num_threads(5)
  for (int i = 0; i < 100; i++) one.check(), one.value += i, row[i % 3].value++, seen++;
  CHECK(device_saw(-1, 0, 0) && one.get() == 4955 && row[0].get() == 34 && seen == 645);

#pragma omp target teams num_teams(2) reduction(sum : one)
#pragma omp parallel num_threads(3) reduction(sum : one)
  one.value = one.get() + 1;
  CHECK(device_saw(-1, 0, 0) && one.get() == 4961);

#pragma omp target map(seen)
  {
    Tracked own(2);
#pragma omp parallel num_threads(3) firstprivate(own)
    {
#pragma omp single copyprivate(own)
      own.value = 9;
#pragma omp task
#pragma omp atomic
      seen += own.get();
    }
#pragma omp parallel for num_threads(2) lastprivate(own)
    for (int i = 0; i < 4; i++) own.value = i;
    seen += own.get();
  }
  CHECK(device_saw(3, -1, 3) && seen == 675);

  auto next = [count = 1, &seen]() mutable { seen += count++; };
  auto twice = [factor = 2](int x) { return factor * x; };
#pragma omp target firstprivate(next, twice)
  next(), next(), twice(1);
  next();
  CHECK(seen == 679);

  Owner owner;
  owner.call();
  CHECK(owner.calls == 1);
}
