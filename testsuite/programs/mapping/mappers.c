// Default and named mappers: on sections, in members, implicitly, and in target update.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

typedef struct { int length, *data, note; } vector;
#pragma omp declare mapper(vector v) map(v, v.data[ : v.length])
#pragma omp declare mapper(input : vector v) map(to : v.length, v.data[ : v.length]) map(from : v.note)

struct system { int before; vector parts[2]; int after; };

struct node { int value; struct node *next; };
#pragma omp declare mapper(struct node n) map(n, n.next[ : n.next != NULL])

static vector make(int length) { return (vector){length, calloc(length, sizeof(int))}; }

int main(void) {
  int device = omp_get_default_device();
  vector v = make(3);

#pragma omp target map(mapper(input), tofrom : v)
  v.note = v.length + v.data[2], v.data[2] = v.length = 9;
  CHECK(v.note == 3 && v.length == 3 && v.data[2] == 0);

  // The construct's map type limits the mapper's.
#pragma omp target map(to : v)
  v.data[0] = v.note = 1;
  CHECK(v.note == 3 && v.data[0] == 0);

  // A member that the construct lists has its own rule.
#pragma omp target map(tofrom : v) map(to : v.note)
  v.data[0] = v.note, v.note = 0;
  CHECK(v.note == 3 && v.data[0] == 3);

  // Members' mappers apply, even where nothing is listed.
  struct system s = {1, {make(2), make(4)}, 2};
#pragma omp target data map(to : s)
#pragma omp target
  s.parts[1].data[3] = 8;
  CHECK(s.parts[1].data[3] == 0);
#pragma omp target
  s.after = s.parts[1].data[3] = s.before + s.parts[0].length;
  CHECK(s.after == 3 && s.parts[1].data[3] == 3);

  vector many[6];
  for (int i = 0; i < 6; i++)
    many[i] = make(i);
#pragma omp target enter data map(to : many[1 : 5])
  CHECK(omp_target_is_present(many[5].data, device));
  many[2].data[1] = 4;
#pragma omp target update to(many[2])
#pragma omp target
  for (int i = 1; i < 6; i++)
    many[i].data[0] = many[2].data[1] + i;
#pragma omp target update from(many[1 : 2 : 2])
  CHECK(many[1].data[0] == 5 && many[2].data[0] == 0 && many[3].data[0] == 7 && many[5].data[0] == 0);
#pragma omp target exit data map(delete : many[1 : 5])
  CHECK(!omp_target_is_present(many[5].data, device) && !omp_target_is_present(many + 1, device));

  struct node third = {3}, second = {2, &third}, first = {1, &second};
  int sum = 0;
#pragma omp target map(to : first) map(sum)
  for (struct node *n = &first; n; n = n->next)
    sum += n->value, n->value = 0;
  CHECK(sum == 6 && third.value == 3);
}
