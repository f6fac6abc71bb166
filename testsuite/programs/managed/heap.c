// Kernels use the heap in place, while the stack and globals keep their two copies.
// flags: -gpu=mem:managed
// env: FERRY_SANITIZE_IGNORE=stale
#define _GNU_SOURCE
#include "check.h"
#include <errno.h>
#include <malloc.h>
#include <omp.h>
#include <openacc.h>
#include <stdint.h>
#include <string.h>

struct node { struct node *next; int value; };
struct view { int *data; int n; };

static void increment(int *data, int n) {
#pragma omp target teams loop
  for (int i = 0; i < n; i++) data[i] += 1;
}

static void every_allocator(void) {
  void *aligned;
  CHECK(posix_memalign(&aligned, 1 << 20, 4) == 0 && (uintptr_t)aligned % (1 << 20) == 0);
  int *blocks[] = {malloc(4), calloc(1, 4), realloc(0, 4), realloc(strdup("text"), 300000),
                   aligned_alloc(256, 256), memalign(64, 4), valloc(4), reallocarray(0, 1, 4), aligned};
  CHECK(*blocks[1] == 0 && strcmp((char *)blocks[3], "text") == 0);
  CHECK((uintptr_t)blocks[4] % 256 == 0 && (uintptr_t)blocks[6] % 4096 == 0);
  for (int i = 0; i < 9; i++) {
    *blocks[i] = i;
    increment(blocks[i], 1);
    CHECK(*blocks[i] == i + 1 && malloc_usable_size(blocks[i]) >= 4);
    CHECK(omp_target_is_present(blocks[i], 0) && acc_deviceptr(blocks[i]) == blocks[i]);
    free(blocks[i]);
  }
  volatile size_t huge = SIZE_MAX / 2;
  CHECK(!malloc(huge) && errno == ENOMEM && !calloc(huge, 4));
}

static void a_list_needs_no_clause(void) {
  struct node *head = 0;
  for (int i = 1; i <= 100; i++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){head, i};
    head = node;
  }
  int sum = 0;
#pragma omp target map(tofrom: sum)
  for (struct node *node = head; node; node = node->next) sum += node->value;
  CHECK(sum == 5050);
}

static void clauses_make_no_copy(void) {
  int *data = calloc(4, sizeof *data), fixed[1] = {0};
  struct view view = {data, 4};
#pragma acc enter data copyin(view)
#pragma acc enter data copyin(view.data[0:4])
#pragma acc data copyin(data[0:4], fixed)
  {
    data[1] = 5;
#pragma acc serial present(view, data[0:4], fixed)
    fixed[0] = view.data[0] = data[1] + 1;
    CHECK(data[0] == 6);
#pragma acc update self(data[0:4])
  }
#pragma acc exit data delete(view.data[0:4], view)
  CHECK(fixed[0] == 0 && view.data == data);
  free(data);
}

static void managed_records_may_point_at_copies(void) {
  int fixed[2] = {1, 2};
  struct view **outer = malloc(sizeof *outer);
  *outer = malloc(sizeof **outer);
  **outer = (struct view){fixed, 2};
#pragma omp target map(outer[0:1], outer[0][0:1], outer[0]->data[0:2])
  outer[0]->data[1] = outer[0]->n++ + 10;
  CHECK(fixed[1] == 12 && outer[0]->n == 3 && outer[0]->data == fixed);
}

static void the_c_library_grows_a_block(void) {
  char text[] = "a line that is too long for the block that it is given\n", *line = malloc(2);
  size_t room = 2;
  FILE *stream = fmemopen(text, strlen(text), "r");
  CHECK(getline(&line, &room, stream) > 0);
  fclose(stream);
#pragma omp target
  line[0] = 'A';
  CHECK(line[0] == 'A' && strcmp(line + 1, text + 1) == 0);
  free(line);
}

static void queued_work_keeps_freed_memory(void) {
  int *out = calloc(50, sizeof *out);
  for (int i = 0; i < 50; i++) {
    int *in = malloc(sizeof *in);
    *in = i;
#pragma acc serial copyin(in[0:1]) present(out[0:50]) async
    out[i] = *in;
    free(in);
  }
#pragma acc wait
  for (int i = 0; i < 50; i++) CHECK(out[i] == i);
}

static void threads_share_the_heap(void) {
#pragma omp parallel for num_threads(4)
  for (int i = 1; i < 400; i++) {
    size_t bytes = i * i * 2;
    unsigned char *block = malloc(bytes);
    block[0] = block[bytes - 1] = i;
    block = realloc(block, 3 * bytes);
    CHECK(block[0] == i % 256 && block[bytes - 1] == i % 256);
    free(block);
  }
}

int main(void) {
  every_allocator();
  a_list_needs_no_clause();
  clauses_make_no_copy();
  managed_records_may_point_at_copies();
  the_c_library_grows_a_block();
  queued_work_keeps_freed_memory();
  threads_share_the_heap();
}
