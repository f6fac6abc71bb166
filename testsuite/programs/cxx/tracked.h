// A class that knows its own address, and counts what happens to it.
#include "check.h"

struct Counts { int made, copied, assigned, destroyed, faults; };
#pragma omp begin declare target
static Counts counts;
#pragma omp end declare target

inline void note(int &count) { __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED); }

struct Tracked {
  int value;
  const Tracked *self = this;
  Tracked(int value = 0) : value(value) { note(counts.made); }
  Tracked(const Tracked &other) : value(other.value) { note(counts.copied); }
  Tracked &operator=(const Tracked &other) {
    check(), value = other.value, note(counts.assigned);
    return *this;
  }
  ~Tracked() { check(), self = nullptr, note(counts.destroyed); }
  void check() const { if (self != this) note(counts.faults); }
  int get() const { return check(), value; }
};
#pragma omp declare reduction(sum : Tracked : omp_out.value += omp_in.get()) initializer(omp_priv(0))

// Whether so many copies came and went since the last call. -1 stands for any number but 0.
inline bool saw(int made, int copied, int assigned) {
  Counts seen = counts;
  counts = {};
  auto is = [](int count, int wanted) { return wanted < 0 ? count > 0 : count == wanted; };
  bool is_right = is(seen.made, made) && is(seen.copied, copied) && is(seen.assigned, assigned) &&
                  seen.destroyed == seen.made + seen.copied && seen.faults == 0;
  if (!is_right)
    printf("%d made, %d copied, %d assigned, %d destroyed, %d faults\n", seen.made, seen.copied,
           seen.assigned, seen.destroyed, seen.faults);
  return is_right;
}
