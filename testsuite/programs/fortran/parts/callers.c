struct triple {
  double x, y, z;
};

#pragma omp declare target
double sum_mapped(struct triple (*f)(struct triple)) {
  struct triple mapped = f((struct triple){1, 2, 3});
  return mapped.x + mapped.y + mapped.z;
}

int without_prototype(int (*f)()) { return f(10); }
#pragma omp end declare target
