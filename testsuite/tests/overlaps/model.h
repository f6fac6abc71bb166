// The model and the checks of main.rs.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNMAPPED = 0, MOVES_TO = 1, MOVES_FROM = 2, ALLOC = 4, TO, FROM, TOFROM };
enum { FROM_HOST = 1, FROM_KERNEL, STAIN };
static unsigned char rules[1 << 14], seen[1 << 14];

static void begin(void *record, size_t bytes) {
  memset(rules, UNMAPPED, bytes);
  memset(record, FROM_HOST, bytes);
}

static void expect(void *record, void *item, size_t bytes, int rule) {
  memset(rules + ((char *)item - (char *)record), rule, bytes);
}

static void visit(void *record, size_t count, const unsigned char *rules, unsigned char *seen) {
  unsigned char *bytes = record;
  for (size_t i = 0; i < count; i++)
    if (rules[i] != UNMAPPED)
      seen[i] = bytes[i], bytes[i] = FROM_KERNEL;
}

// Maps the whole record with known contents, so that a copy too many shows.
static void stain(void *record, size_t count) {
  unsigned char *bytes = record;
  memset(bytes, STAIN, count);
#pragma omp target enter data map(to : bytes[ : count])
  memset(bytes, FROM_HOST, count);
}

static void compare(int seed, void *record, size_t count, int is_stained) {
  unsigned char *bytes = record;
  if (is_stained) {
#pragma omp target exit data map(release : bytes[ : count])
  }
  for (size_t i = 0; i < count; i++) {
    int arrived = rules[i] & MOVES_TO ? seen[i] == FROM_HOST : !rules[i] || !is_stained || seen[i] == STAIN;
    int returned = bytes[i] == (rules[i] & MOVES_FROM ? FROM_KERNEL : FROM_HOST);
    if (!arrived || !returned || omp_target_is_present(bytes + i, omp_get_default_device())) {
      fprintf(stderr, "case %d: byte %zu, with rule %d, is wrong\n", seed, i, rules[i]);
      exit(1);
    }
  }
}

