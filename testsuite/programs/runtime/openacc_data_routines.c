// OpenACC's data routines, on the table that OpenMP's constructs use too.
// devices: cpu emu32
// env: FERRY_CPU_DEVICES=2 FERRY_EMU_DEVICES=2
// env: FERRY_SANITIZE_IGNORE=stale
#include "check.h"
#include <openacc.h>
#include <string.h>

static void *device_value(void *pointer) {
  void *value;
  acc_memcpy_from_device(&value, acc_deviceptr(pointer), sizeof value);
  return value;
}

static void count_references(void) {
  int values[4] = {1, 2, 3, 4}, *copy = acc_copyin(values, sizeof values);
  CHECK(copy != values && acc_create(values + 1, 4) == copy + 1 && acc_copyin(values, 8) == copy);
  CHECK(acc_deviceptr(values + 2) == copy + 2 && acc_hostptr(copy + 3) == values + 3);
  CHECK(acc_is_present(values, 0) && !acc_is_present(values, sizeof values + 1));
#pragma omp target map(present, alloc : values)
  values[0] = values[1] = 10;
  acc_copyout(values, sizeof values);
  CHECK(values[0] == 1);
  acc_update_self(values, sizeof(int));
  CHECK(values[0] == 10 && values[1] == 2);
  acc_copyout_finalize(values, sizeof values);
  CHECK(values[1] == 10 && !acc_deviceptr(values) && !acc_copyin(NULL, 0));
}

static void count_attachments(void) {
  int values[4] = {0};
  struct { int *values; } record = {values};
  void **pointer = (void **)&record.values, *copy = acc_copyin(values, sizeof values);
  acc_copyin(&record, sizeof record);
  acc_attach(pointer), acc_attach(pointer), acc_detach(pointer);
  CHECK(device_value(pointer) == copy);
  acc_detach(pointer);
  CHECK(device_value(pointer) == values);
  acc_attach(pointer), acc_attach(pointer), acc_detach_finalize(pointer);
  CHECK(device_value(pointer) == values);
  acc_attach(pointer);
  acc_copyout(&record, sizeof record);
  CHECK(record.values == values);
  acc_delete(values, sizeof values);
}

static void use_own_memory(acc_device_t type) {
  static char text[1000] = "ferry";
  size_t before = acc_get_property(0, type, acc_property_free_memory);
  char *storage = acc_malloc(2 * sizeof text);
  CHECK(before - acc_get_property(0, type, acc_property_free_memory) >= 2 * sizeof text);
  acc_memcpy_to_device(storage, "boat", 5);
  acc_memcpy_device(storage + sizeof text, storage, 5);
  acc_map_data(text, storage + sizeof text, sizeof text);

  acc_set_device_num(1, type);
  CHECK(acc_get_device_num(type) == 1 && !acc_is_present(text, 1));
  acc_create(text, sizeof text);
  acc_memcpy_d2d(text, text, 5, 1, 0);
  acc_copyout(text, 5);
  CHECK(!strcmp(text, "boat"));

  acc_set_device_num(-1, type);
  acc_unmap_data(text);
  acc_free(storage);
  CHECK(acc_get_property(0, type, acc_property_free_memory) == before);
}

int main(void) {
  acc_device_t type = acc_get_device_type();
  CHECK(type == acc_device_multicore || type == acc_device_emulator);
  CHECK(acc_get_num_devices(type) == 2 && acc_get_num_devices(acc_device_radeon) == 0);
  CHECK(acc_get_property_string(0, type, acc_property_name) && acc_on_device(acc_device_host));
  acc_init(type);
  count_references();
  count_attachments();
  use_own_memory(type);

  int word = 0;
  acc_set_device_type(acc_device_host);
  CHECK(acc_get_device_type() == acc_device_host && acc_copyin(&word, 4) == &word);
  acc_set_device_type(type);
  CHECK(acc_copyin(&word, 4) != &word);
  acc_shutdown(type);
  CHECK(!acc_is_present(&word, 4));
}
