// Pointers are attached through chains of any length, whatever the order of the clauses.
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <omp.h>

struct node { int value; struct node *next; int *data; };
struct list { int size; struct node *head; };

int main(void) {
  int device = omp_get_default_device(), data[3] = {1, 2, 3}, seen = 0;
  struct node third = {30, NULL, data}, second = {20, &third}, first = {10, &second};
  struct list list = {3, &first}, *p = &list;

#pragma omp target map(to : p->head->next->next->data[1 : 2], p->head->next[ : 1], p[ : 1]) \
    map(tofrom : p->head->next->next[ : 1]) map(to : p->head[ : 1])
  {
    struct node *last = p->head->next->next;
    last->value += p->size + p->head->value + last->data[2];
    last->data[1] = p->head->value = 0;
  }
  CHECK(third.value == 46 && third.data == data && data[1] == 2 && first.value == 10);

  // The pointers on the way need not be listed.
#pragma omp target map(to : p->head->next->next->data[ : 3]) map(from : seen)
  seen = p->head->next->next->data[2], p->head->next->next->data[2] = 0;
  CHECK(seen == 3 && data[2] == 3);

  // An attachment made on its own survives copies both ways.
#pragma omp target enter data map(to : third)
#pragma omp target enter data map(to : third.data[ : 3])
#pragma omp target update to(third)
#pragma omp target map(always, tofrom : third)
  third.value = third.data[0] = 7;
  CHECK(third.value == 7 && third.data == data && data[0] == 1);
#pragma omp target exit data map(from : third.data[ : 3], third)
  CHECK(third.data == data && data[0] == 7);
  CHECK(!omp_target_is_present(data, device) && !omp_target_is_present(&third, device));

  // A pointer that the region follows is attached to data that is already there.
#pragma omp target data map(to : third.data[ : 3])
#pragma omp target map(from : seen)
  seen = third.data[0], third.data[0] = 8;
  CHECK(seen == 7 && data[0] == 7);

  // A pointer variable that is mapped is attached like a member.
  int *q = data, **indirect = &q;
#pragma omp target map(to : q[ : 3], q, indirect[ : 1]) map(from : seen)
  seen = *indirect == q && (*indirect)[2] == 3, q[2] = 0;
  CHECK(seen && q == data && data[2] == 3);
}
