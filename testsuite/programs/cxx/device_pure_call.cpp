// A call of a pure virtual function stops its kernel, whatever the function takes and returns.
// fails: device code called a pure virtual function
struct Base {
  double value;
  explicit Base(int count) : value(count > 0 ? start(count) : 0) {}
  double start(int count) { return step(count, 0.5); }
  virtual double step(int, double) = 0;
};

struct Derived : Base {
  using Base::Base;
  double step(int count, double size) override { return count * size; }
};

int main(int count, char **) {
  double value;
#pragma omp target map(from : value)
  value = Derived(count).value;
  return value < 0;
}
