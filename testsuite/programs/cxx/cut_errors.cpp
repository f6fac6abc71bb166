// What needs its function's own frame cannot be cut out of a construct.
// flags: -std=c++20
#include <coroutine>

struct Steps {
  struct promise_type {
    Steps get_return_object();
    std::suspend_never initial_suspend(), yield_value(int);
    std::suspend_never final_suspend() noexcept;
    void return_void(), unhandled_exception();
  };
};

Steps count(int value) {
#pragma omp target data map(value)
  co_yield value; // error: a coroutine cannot suspend or return inside a construct
}

struct Size {
  Size(int);
  int bytes;
};

void reserve(void *memory) {
#pragma omp single
  memory = __builtin_alloca(Size(4).bytes); // error: `alloca` in C++ that has no like in C
}

void choose(int shared) {
#pragma omp parallel
  try {
#pragma omp metadirective otherwise(task) // error: a metadirective that may choose a task
    shared = 1;
  } catch (...) {
  }
}
