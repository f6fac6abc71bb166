# Messages, the profile, the sanitizer and gdb speak of C++ as its source does.
cat > source.cpp <<'END'
#include <array>
#include <iostream>
namespace mesh {
struct Base {
  virtual void show() const { std::cout << 1; }
};
int limit = 3;
void display(const Base &it) { it.show(); }
int beyond(std::array<int, 2> pair) { return pair[0] > limit; }
int at(const int *values, std::array<int, 2> pair) {
  return values[pair[0] + pair[1]];
}
template <class T> struct Field {
  T sum(const T *values, int count, int mode) {
    T total = 0;
#pragma omp target teams loop map(to : values[:count]) reduction(+ : total)
    for (int i = 0; i < count; i++) {
      std::array<int, 2> pair{i, mode == 1};
      total += at(values, pair);
      if (mode == 2) display(Base());
#ifdef BEYOND
      total += beyond(pair);
#endif
    }
    return total;
  }
};
}
int main(int count, char **) {
  int values[] = {1, 2, 3, 4, 5};
  return mesh::Field<int>().sum(values, 4, count - 1) != 10;
}
END
fails 'the variable `mesh::limit`, which no `declare` directive puts on the device
    used by `mesh::beyond`
    reached from the region at line 16 of `mesh::Field<int>::sum`' \
    ferry++ -fopenmp --offload-arch=emu32 -DBEYOND source.cpp

ferry++ -fopenmp -fsanitize=offload source.cpp
./a.out
fails 'source.cpp:11:10' ./a.out beyond

export FERRY_DEVICE=cpu
ferry++ -fopenmp -g --offload-arch=cpu source.cpp
fails 'called the virtual function `mesh::Base::show`, which cannot run on a device' ./a.out show it
FERRY_PROFILE=1 prints 'mesh::Field<int>::sum' ./a.out
FERRY_PROFILE=1 never .region ./a.out
debug=(gdb -nx -batch -ex 'set debuginfod enabled off' -ex 'set breakpoint pending on')
for offload in mandatory disabled; do
    # The first stop is in the construct, and the second in the statement that Clang compiles.
    said=$(OMP_NUM_THREADS=1 OMP_TARGET_OFFLOAD=$offload "${debug[@]}" -ex 'break source.cpp:19 if i == 2' \
        -ex run -ex 'print pair' -ex delete -ex 'set scheduler-locking on' -ex 'break mesh::at' -ex continue \
        -ex up -ex 'print values[3] + pair._M_elems[0]' a.out)
    [[ $said == *'$1 = {_M_elems = {2, 0}}'*'$2 = 6'* ]]
done
