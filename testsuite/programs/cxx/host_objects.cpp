// Each copy that a host construct makes of an object is constructed in place, and destroyed, once.
#include "tracked.h"
#include <memory>
#include <omp.h>
#include <string>

struct alignas(128) Wide : Tracked {};

struct Owner {
  Tracked part;
  int calls = 0;
  void call() {
#pragma omp task
    calls++;
#pragma omp taskwait
#pragma omp parallel default(none) num_threads(2)
#pragma omp atomic
    calls++;
#pragma omp parallel default(firstprivate) num_threads(1)
    calls++;
  }
};

Tracked global(4);

int main() {
  Tracked one(5), grid[2][3];
  Wide wide;
  Owner owner;
  std::string text = "short";
  counts = {};

#pragma omp parallel private(grid) firstprivate(one, text) num_threads(3)
  CHECK(one.get() == 5 && grid[1][2].get() == 0 && (text += "er") == "shorter");
  CHECK(saw(18, 3, 0) && text == "short");

#pragma omp parallel for lastprivate(one) firstprivate(grid) lastprivate(grid) num_threads(2)
  for (int i = 0; i < 10; i++) one.value = grid[1][1].value = i;
  CHECK(saw(2, 12, 7) && one.get() == 9 && grid[1][1].get() == 9);

#pragma omp parallel private(one) num_threads(3)
  {
#pragma omp single copyprivate(one)
    one.value = 8;
    CHECK(one.get() == 8);
  }
  CHECK(saw(3, 0, 2));

  one.value = 1;
#pragma omp parallel for reduction(sum : one, grid[1][1:2]) num_threads(6)
  for (int i = 0; i < 10; i++) one.value += i, grid[1][2].value++;
  CHECK(saw(18, 0, 0) && one.get() == 46 && grid[1][2].get() == 10);

  int sums[6];
#pragma omp parallel for reduction(inscan, sum : one) num_threads(2)
  for (int i = 0; i < 6; i++) {
    one.value += i;
#pragma omp scan inclusive(one)
    sums[i] = one.get();
  }
  CHECK(saw(-1, -1, -1) && sums[2] == 49 && one.get() == 61);

  auto guard = std::make_shared<int>();
#pragma omp parallel num_threads(3)
#pragma omp single
  {
#pragma omp task firstprivate(one, wide, text) private(grid)
    CHECK(one.get() == 61 && wide.get() == 0 && (size_t)&wide % 128 == 0 && text == "short");
#pragma omp taskwait
    CHECK(saw(6, 2, 0));

    std::weak_ptr<int> watcher = guard;
#pragma omp task firstprivate(guard) if (0) shared(watcher)
    CHECK(watcher.use_count() == 2);
    CHECK(guard.use_count() == 1);

#pragma omp taskloop num_tasks(4) firstprivate(one) lastprivate(one)
    for (int i = 0; i < 8; i++) one.value = one.get() + 1;
    CHECK(saw(0, 5, 1) && one.get() == 63);

#pragma omp taskloop num_tasks(4) reduction(sum : one)
    for (int i = 0; i < 8; i++) one.value++;
    CHECK(saw(3, 0, 0) && one.get() == 71);

    owner.call();
    CHECK(saw(0, 0, 0) && owner.calls == 3);
  }

#pragma omp parallel firstprivate(global) num_threads(2)
#pragma omp task
  CHECK(global.get() == 4);
  CHECK(saw(0, 4, 0));
}
