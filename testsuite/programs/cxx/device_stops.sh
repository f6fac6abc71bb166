# Each way in which C++ gives up stops a kernel, with a message that says which.
cat > source.cpp <<'END'
#include <array>
#include <cassert>
#include <cstdlib>
#include <exception>
#include <map>
#include <vector>
struct Base {
  Base(int way) { if (way == 2) start(); }
  void start() { step(); }
  virtual void step() = 0;
};
struct Derived : Base {
  using Base::Base;
  void step() override {}
};
struct Other {
  virtual ~Other() {}
};
#pragma omp begin declare target
// No device can construct this, and no kernel needs it.
std::map<int, int> unused{{1, 2}};
#ifdef EARLY
int early = std::vector<int>(omp_is_initial_device()).at(0);
#endif
#pragma omp end declare target

char *act(int way) {
  std::array<int, 1> one{way};
  assert(one[0] != 1);
  Derived derived(way);
  if (way == 3) one.at(way)++;
  if (way == 4) return new char[1L << 50];
  if (way == 5) (void)dynamic_cast<Other &>(static_cast<Base &>(derived));
  if (way == 6) std::terminate();
  if (way == 7) throw way;
  return nullptr;
}
int main(int, char **words) {
  int way = atoi(words[1]);
  long made;
#pragma omp target map(from : made)
  made = long(act(way));
  return made != 0;
}
END
ferry++ -fopenmp --offload-arch=cpu,emu32 source.cpp
for device in cpu emu; do
    export FERRY_DEVICE=$device
    ./a.out 0
    fails 'assertion `one[0] != 1` failed' ./a.out 1
    fails 'called a pure virtual function' ./a.out 2
    fails 'threw `std::out_of_range`' ./a.out 3
    fails 'threw `std::bad_alloc`' ./a.out 4
    fails 'threw `std::bad_cast` in `act`' ./a.out 5
    fails 'called `std::terminate`' ./a.out 6
    fails 'threw `int` in `act`' ./a.out 7
done

ferry++ -fopenmp --offload-arch=emu32 -DEARLY -include omp.h source.cpp
fails 'this was in the initialiser of a `declare target` variable' ./a.out 0
