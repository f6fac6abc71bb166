// Braces, elided braces, designators and overrides, in static and in automatic storage.
#include "check.h"
#include <string.h>

struct point { int x, y; };
struct shape { char name[6]; struct point corners[2]; union { int count; float area; }; };
struct tail { int length; short values[]; };

#define CHECK_FORMS(storage)                                                              \
  do {                                                                                    \
    storage struct shape elided = {"box", 1, 2, 3, 4, 5};                                 \
    CHECK(!strcmp(elided.name, "box") && elided.corners[1].y == 4 && elided.count == 5);  \
    storage struct shape resumed = {.corners[0].y = 7, 8, .area = 1.5f, .name = "ab",     \
                                    .name[1] = 'z'};                                      \
    CHECK(resumed.corners[0].x == 0 && resumed.corners[1].x == 8);                        \
    CHECK(resumed.area == 1.5f && !strcmp(resumed.name, "az"));                           \
    storage int sparse[] = {[5] = 1, 2, [1 ... 3] = 9, [2] = 4};                          \
    CHECK(sizeof sparse == 7 * sizeof(int) && sparse[6] == 2);                            \
    CHECK(sparse[1] == 9 && sparse[2] == 4 && sparse[3] == 9 && sparse[4] == 0);          \
    storage struct point reset[1] = {[0].y = 3, [0] = {1}};                               \
    CHECK(reset[0].x == 1 && reset[0].y == 0);                                            \
    storage char full[3] = "abc", words[][4] = {"a", {"bc"}, {'d'}};                      \
    CHECK(full[2] == 'c' && sizeof words == 12 && words[1][1] == 'c' && !words[2][1]);    \
    storage double table[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10.5};                         \
    CHECK(table[9] == 10.5 && table[11] == 0);                                            \
    storage int braced = {3};                                                             \
    CHECK(braced == 3);                                                                   \
  } while (0)

static int numbers[4] = {10, 20, 30, 40};
static int *third = numbers + 2, *last = &numbers[4] - 1;
static struct shape one;
static int *member = &one.corners[1].y;
static const char *letter = "text" + 2;
static int is_above_null = &numbers[0] > (int *)0;
static long distance = &numbers[3] - numbers;
static struct point *literal = &(struct point){5, 6};
static struct point copied = (struct point){7, 8};
static struct tail flexible = {3, {1, 2, 0}};
static struct node { struct node *next; } ring = {&ring};
static const double half = 0.5;
static double quarter = half * half;
static int (*print)(const char *) = puts;

int main(void) {
  CHECK(is_above_null);
  CHECK_FORMS(static);
  CHECK_FORMS(auto);
  CHECK(*third == 30 && *last == 40 && member == &one.corners[1].y && *letter == 'x');
  CHECK(distance == 3 && literal->y == 6 && copied.x == 7 && ring.next == &ring);
  CHECK(flexible.values[1] == 2 && flexible.values[2] == 0 && quarter == 0.25 && print == puts);

  int calls = 0;
  int once[4] = {[0 ... 3] = ++calls};
  CHECK(calls == 1 && once[3] == 1);

  struct point origin = {calls, 2}, pair[2] = {origin, 3, 4};
  CHECK(pair[0].y == 2 && pair[1].x == 3);
  origin = (struct point){origin.y, origin.x};
  CHECK(origin.x == 2 && origin.y == 1);

  for (int pass = 0; pass < 2; pass++) {
    int *fresh = (int[]){1, 2};
    CHECK(fresh[0]++ == 1);
  }
}
