// _Atomic objects, the atomic builtins and thread-local storage, under real threads.
#include "check.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 20000 };

static atomic_int counted;
static _Atomic double summed;
static long synced, guarded;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static _Thread_local int own = 7;

static void *work(void *unused) {
  for (int round = 0; round < ROUNDS; round++) {
    counted++;
    summed += 0.5;
    __sync_fetch_and_add(&synced, 2);
    own++;
  }
  while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
  guarded += own;
  atomic_flag_clear(&lock);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, NULL));
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
  CHECK(counted == THREADS * ROUNDS && summed == counted / 2 && synced == 2 * counted);
  CHECK(own == 7 && guarded == THREADS * (ROUNDS + 7));

  counted = 3;
  int expected = 4;
  CHECK(!atomic_compare_exchange_strong(&counted, &expected, 9) && expected == 3);
  CHECK(atomic_compare_exchange_strong(&counted, &expected, 9) && (counted *= 2) == 18);
  CHECK(atomic_exchange(&counted, 1) == 18 && counted-- == 1 && atomic_load(&counted) == 0);

  int plain = 6, numbers[3];
  CHECK(__atomic_nand_fetch(&plain, 3, __ATOMIC_RELAXED) == ~2);
  CHECK(__sync_val_compare_and_swap(&plain, ~2, 1) == ~2 && plain == 1);
  int *_Atomic cursor = numbers;
  CHECK(++cursor == numbers + 1);

  struct halves { int low, high; };
  _Atomic struct halves whole = (struct halves){1, 2};
  struct halves read = whole;
  _Static_assert(_Alignof(_Atomic struct halves) == 8, "");
  CHECK(read.high == 2);
}
