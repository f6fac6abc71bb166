// Lets a case write and print every byte of its variables, on the host and on the device.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 16 };

// Each byte of each variable, in the order of their declarations.
static struct byte {
  unsigned char *host;
  // For the bytes of a pointer: where it begins, and the variable that it points at.
  struct byte *pointer;
  unsigned char *target;
  size_t target_size;
} bytes[MOST_BYTES];
static size_t count;

#define VARIABLE(name) variable((unsigned char *)&name, sizeof name)
#define POINTER(slot, name) pointer(&bytes[slot], (unsigned char *)name, sizeof name)

static void begin_case(void) { count = 0; }

static void variable(unsigned char *start, size_t size) {
  for (size_t i = 0; i < size; i++)
    bytes[count++] = (struct byte){start + i};
}

static void pointer(struct byte *slot, unsigned char *target, size_t size) {
  memcpy(slot->host, &target, sizeof target);
  for (size_t i = 0; i < sizeof target; i++)
    slot[i] = (struct byte){slot[i].host, slot, target, size};
}

// The devices under test keep their memory in the process, so the host can reach it.
static unsigned char *on_device(void *host) { return omp_get_mapped_ptr(host, 0); }

static void scribble(int seed) {
  for (size_t i = 0; i < count; i++) {
    if (bytes[i].pointer)
      continue;
    unsigned char *copy = on_device(bytes[i].host);
    *bytes[i].host = seed + 7 * i;
    if (copy)
      *copy = ~*bytes[i].host;
  }
}

static const char *describe(struct byte *byte, unsigned char *place) {
  unsigned char *value;
  memcpy(&value, place - (byte - byte->pointer), sizeof value);
  if (value == byte->target)
    return "HH";
  for (size_t i = 0; i < byte->target_size; i++)
    if (on_device(byte->target + i) && on_device(byte->target + i) - i == value)
      return "DD";
  return "XX";
}

static void show_byte(struct byte *byte, unsigned char *place) {
  if (place && !byte->pointer)
    printf("%02x", *place);
  else
    fputs(place ? describe(byte, place) : "--", stdout);
}

static void show(void) {
  for (size_t i = 0; i < count; i++)
    show_byte(&bytes[i], bytes[i].host);
  putchar(' ');
  for (size_t i = 0; i < count; i++)
    show_byte(&bytes[i], on_device(bytes[i].host));
  putchar('\n');
}

// Releases what is left, a reference at a time, after which nothing may be mapped.
static void end_case(void) {
  for (size_t i = 0; i < count; i++) {
    unsigned char *host = bytes[i].host;
    for (int references = 0; omp_target_is_present(host, 0); references++) {
      if (references > 100)
        exit(1);
#pragma omp target exit data map(release : host[:1])
    }
  }
}
