// `declare variant`, `metadirective` and `dispatch` choose by constructs, device and conditions.
#include <omp.h>

#include "check.h"

int in_parallel(void) { return 1; }
int in_parallel_for(void) { return 2; }
int on_device(void) { return 3; }
int on_gpu(void) { return 4; }
int when_asked(void) { return 5; }
int is_asked;

#pragma omp declare variant(in_parallel) match(construct={parallel})
#pragma omp declare variant(in_parallel_for) match(construct={parallel, for})
#pragma omp declare variant(when_asked) match(user={condition(score(100): is_asked)})
int by_construct(void) { return 0; }

#pragma omp declare variant(on_device) match(device={kind(nohost)})
#pragma omp declare variant(on_gpu) match(device={kind(nohost, gpu)})
int by_device(void) { return 0; }

int plus_one(int n) { return n + 1; }
#pragma omp begin declare variant match(construct={target})
int plus_one(int n) { return plus_one(n) + 1000; }
#pragma omp end declare variant
#pragma omp begin declare variant match(implementation={vendor(unknown)})
int plus_one(int n) { return not_declared(n); }
#pragma omp end declare variant

int indirectly(int n) { return plus_one(n); }

void *as_given(int *pointer) { return pointer; }
#pragma omp declare variant(as_given) match(construct={dispatch}) adjust_args(need_device_ptr: pointer)
void *dispatched(int *pointer) { return 0; }

static void functions(void) {
  int seen[3];
#pragma omp parallel num_threads(1)
  {
    seen[0] = by_construct();
#pragma omp for
    for (int i = 1; i < 2; i++) seen[i] = by_construct();
  }
  CHECK(by_construct() == 0 && seen[0] == 1 && seen[1] == 2);
  is_asked = 1;
  CHECK(by_construct() == 5);

  int copies;
#pragma omp target map(from: seen, copies)
  {
    seen[0] = by_device(), seen[1] = indirectly(1), copies = 0;
#pragma omp metadirective when(device={kind(gpu)}: parallel num_threads(2))
#pragma omp atomic
    copies++;
  }
  CHECK(by_device() == 0 && seen[0] == (copies == 2 ? 4 : 3));
  CHECK(indirectly(1) == 2 && seen[1] == 1002);
}

static void metadirectives(int threads) {
  int count = 0;
#pragma omp metadirective when(user={condition(threads > 1)}: parallel num_threads(threads) reduction(+: count))
  {
    goto counted;
  counted:
    count++;
  }
  CHECK(count == threads);

  // The host launches teams only where the device asks for them.
  for (int offloads = 0; offloads < 2; offloads++) {
    count = 0;
#pragma omp target map(count) if(offloads)
#pragma omp metadirective when(device={kind(nohost)}: teams num_teams(3) reduction(+: count))
    count++;
    CHECK(count == (offloads ? 3 : 1));
  }
}

static void dispatches(void) {
  int data[2], is_off = 1;
  void *result;
#pragma omp target data map(data)
  {
#pragma omp dispatch
    result = dispatched(data);
    CHECK(result == omp_get_mapped_ptr(data, omp_get_default_device()) && result != data);
#pragma omp dispatch novariants(is_off)
    result = dispatched(data);
    CHECK(!result && !dispatched(data));
#pragma omp dispatch nocontext(is_off)
    result = dispatched(data);
    CHECK(!result);
  }
}

int main(void) {
  functions();
  metadirectives(1);
  metadirectives(3);
  dispatches();
}
