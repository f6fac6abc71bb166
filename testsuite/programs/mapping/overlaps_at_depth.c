// Every byte moves by the rule of the innermost item that holds it.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"

struct leaf { int a, b[8], c; };
struct tree { int first; struct leaf leaves[4]; int last; };
enum { WORDS = sizeof(struct tree) / sizeof(int) };

static void fill(struct tree *t, int value) {
  for (int i = 0; i < WORDS; i++)
    ((int *)t)[i] = value;
}

static int count(const struct tree *t, int value) {
  int found = 0;
  for (int i = 0; i < WORDS; i++)
    found += ((const int *)t)[i] == value;
  return found;
}

int main(void) {
  struct tree t, *p = &t;

  fill(&t, 0);
#pragma omp target map(tofrom : t.leaves[1].b[2 : 3], t) map(to : t.leaves[1])
  fill(&t, 1);
  CHECK(count(&t, 0) == 7 && t.leaves[1].b[2] && t.leaves[1].b[4] && !t.leaves[1].b[5]);

  // Neither the holes' places nor their order is known before the program runs.
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      for (int n = 0; n <= 8; n += 4) {
        fill(&t, 0);
#pragma omp target map(tofrom : p[ : 1]) map(to : p->last, p->leaves[i].b[8 - n : n], p->leaves[j].a)
        fill(p, 1);
        CHECK(count(&t, 0) == n + 2 && !t.last && !t.leaves[j].a && t.leaves[i].b[7] == !n);
      }

  int n = 3;
  fill(&t, 0);
#pragma omp target map(to : t.leaves[ : n]) map(from : t.leaves[n - 1].c)
  for (int i = 0; i < n; i++)
    t.leaves[i].a = t.leaves[i].c = 1;
  CHECK(count(&t, 1) == 1 && t.leaves[2].c == 1);

  // One item that is listed twice moves by both rules.
#pragma omp target map(to : t) map(from : t)
  t.first = t.leaves[2].c + 1;
  CHECK(t.first == 2);
}
