struct totals { int sum, step; };

void f(struct totals r) {
#pragma acc parallel loop reduction(+ : r.sum)
  for (int i = 0; i < 9; i++)
    r.sum += i;
#pragma acc parallel loop reduction(+ : r.sum)
  for (int i = 0; i < 9; i++)
    r.sum += r.step;
}
