// A library with a device variable of its own, which starts afresh each time it is opened.
int calls = STEP;
#pragma omp declare target enter(calls)

int add_calls(int *values, int count) {
  int result;
#pragma omp target map(tofrom : values[:count]) map(from : result)
  {
    for (int i = 0; i < count; i++)
      values[i] += calls;
    result = calls += STEP;
  }
  return result;
}

void keep(int *values, int count) {
#pragma omp target enter data map(to : values[:count])
}
