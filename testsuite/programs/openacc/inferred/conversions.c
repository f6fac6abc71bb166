// Wrapping, narrowing and short circuits keep their meaning in the loops of `kernels`.
#include "check.h"
enum { N = 3000 };
static int a[N];
static unsigned long key[N];

int main(void) {
  unsigned back = -1;
#pragma acc kernels copy(a)
  for (unsigned i = 1; i < N; i++) a[i] = a[i + back] + 1;
  CHECK(a[N - 1] == N - 1);

  int bins[256] = {0};
#pragma acc kernels copy(bins)
  for (int i = 0; i < 1024; i++) bins[(unsigned char)i] += 1;
  CHECK(bins[0] == 4 && bins[255] == 4);

  unsigned long hash = 0, expected = 0;
  for (int i = 0; i < N; i++) key[i] = 4000000000u + i;
  for (int i = 0; i < N; i++) expected = (unsigned)(expected + key[i]);
#pragma acc kernels copyin(key) copy(hash)
  for (int i = 0; i < N; i++) hash = (unsigned)(hash + key[i]);
  CHECK(hash == expected);

  int halves = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) halves += i % 2 ? -0.5 : 1.5;
  CHECK(halves == 0);

  signed char most = 0, serial = 0;
  for (int i = 0; i < N; i++) serial = a[i] > serial ? a[i] : serial;
#pragma acc kernels copyin(a)
  for (int i = 0; i < N; i++) most = a[i] > most ? a[i] : most;
  CHECK(most == serial);

  // Nothing after the 1000 may be divided by.
  int ok = 1;
  for (int i = 0; i < N; i++) a[i] = i < 10 ? 5 : i == 10 ? 1000 : 0;
#pragma acc kernels copyin(a)
  for (int i = 0; i < N; i++) ok = ok && 100 / a[i] > 0;
  CHECK(ok == 0);
}
