// Virtual calls and casts in kernels, on objects that they make and on objects that are mapped.
#include "check.h"
#include <iostream>
#include <omp.h>
#include <typeinfo>

struct Shape {
  virtual ~Shape() = default;
  virtual int area() const = 0;
  virtual int side() const { return omp_is_initial_device() ? -1 : 1; }
  // No device can have this one.
  virtual void show() const { std::cout << area() << std::endl; }
};

struct Square : virtual Shape {
  int width = 3;
  int area() const override { return width * width; }
};

struct Weighed {
  int weight = 7;
  virtual int mass() const { return weight; }
};

namespace {
struct Tile : Weighed, Square {
  int area() const override { return Square::area() + weight; }
  int mass() const override { return area() * weight; }
};
} // namespace

struct Counted : Shape {
  int *ends;
  explicit Counted(int *ends) : ends(ends) {}
  ~Counted() override { ++*ends; }
  int area() const override { return 100; }
};

int measure(const Shape &shape) { return shape.area() * shape.side(); }

int mass(const Shape &shape) {
  auto *weighed = dynamic_cast<const Weighed *>(&shape);
  return weighed ? weighed->mass() : 0;
}

int main() {
  Square square;
  Tile tile;
  int results[8] = {}, ends = 0;
#pragma omp target map(square, tile, results)
  {
    results[0] = measure(square);
    results[1] = measure(tile);
    results[2] = mass(square);
    results[3] = mass(tile);
    Shape *shape = &tile;
    results[4] = dynamic_cast<Square *>(shape)->width + !dynamic_cast<Counted *>(shape);
    results[5] = typeid(*shape) == typeid(Tile) && typeid(*shape) != typeid(int);
    int (Shape::*method)() const = &Shape::area;
    results[6] = (shape->*method)();
  }
  const int expected[] = {9, 16, 0, 112, 4, 1, 16};
  for (int i = 0; i < 7; i++) CHECK(results[i] == expected[i]);
  // They have come back with the host's tables.
  CHECK(measure(tile) == -16);

  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum, ends)
  for (int i = 0; i < 6; i++) {
    Shape *shape = i % 2 ? static_cast<Shape *>(new Tile) : new Counted(&ends);
    sum += measure(*shape) + mass(*shape);
    delete shape;
  }
  CHECK(sum == 3 * (100 + 16 + 112) && ends == 3);
}
