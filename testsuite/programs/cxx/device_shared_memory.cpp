// With unified shared memory, the functions that Clang compiles use the host's variables and objects.
// devices: cpu sm_90 gfx942
// env: STANDIN_UNIFIED=1
#include "check.h"
#include <memory>
#include <omp.h>
#include <vector>

#pragma omp requires unified_shared_memory

#pragma omp begin declare target
std::vector<int> table{1, 2, 3};
static int calls[2];
#pragma omp end declare target

static int unmarked;

struct Reader {
  static inline int reads;
  virtual ~Reader() = default;
  virtual int read(int i) const { return reads++, unmarked++, calls[1]++, table.at(i) + omp_is_initial_device(); }
};

int main() {
  table.push_back(40);
  auto reader = std::make_unique<Reader>();
  int found = 0;
#pragma omp target map(found)
  found = reader->read(3);
  CHECK(found == 40 && calls[1] == 1 && Reader::reads == 1 && unmarked == 1);
}
