// Copies on OpenACC's queues keep their order, within a queue and across a wait.
// devices: cpu emu32
#include "check.h"
#include <openacc.h>

enum { N = 1 << 16 };
static int source[N], relay[N], result[N];

int main(void) {
  for (int round = 1; round <= 50; round++) {
    for (int i = 0; i < N; i++)
      source[i] = round + i;
    acc_copyin_async(source, sizeof source, round);
    acc_create_async(relay, sizeof relay, 100);
    CHECK(acc_is_present(source, sizeof source) && acc_is_present(relay, sizeof relay));

    acc_wait_async(round, 100);
    acc_memcpy_device_async(acc_deviceptr(relay), acc_deviceptr(source), sizeof relay, 100);
    acc_wait_all_async(acc_async_noval);
    acc_memcpy_from_device_async(result, acc_deviceptr(relay), sizeof relay, acc_async_noval);
    // The memory outlives these, for as long as the queues need it.
    acc_delete(source, sizeof source);
    acc_delete(relay, sizeof relay);

    int queues[] = {acc_async_sync, acc_get_default_async()};
    CHECK(acc_wait_any(2, queues) == 1 && acc_async_test(acc_async_noval));
    for (int i = 0; i < N; i++)
      CHECK(result[i] == round + i);
    acc_wait_all();
    CHECK(acc_async_test_all());
    acc_set_default_async(round % 3);
  }
}
