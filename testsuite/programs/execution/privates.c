// firstprivate, lastprivate, linear and scan, and tasks that run inside a kernel.
// devices: host cpu emu32 emu64 sm_90 gfx942
#include "check.h"
#include <omp.h>

enum { N = 100 };

int main(void) {
  int table[3] = {1, 2, 3}, out[N], steps[N], found = -1, walk = 10, both = 7;
#pragma omp target map(found, walk, both)
#pragma omp parallel for num_threads(6) firstprivate(table, both) lastprivate(both) \
    lastprivate(conditional : found) linear(walk : 3)
  for (int i = 0; i < N; i++) {
    table[2] = i;
    out[i] = table[1] + table[2];
    steps[i] = walk;
    walk += 3;
    if (i % 30 == 4)
      found = i;
    if (i == N - 1)
      both += 1;
  }
  CHECK(table[2] == 3 && found == 94 && walk == 310 && both == 8);
  for (int i = 0; i < N; i++)
    CHECK(out[i] == 2 + i && steps[i] == 10 + 3 * i);

  int sum = 5, before = 0;
#pragma omp target map(sum, before)
  {
#pragma omp parallel for num_threads(7) reduction(inscan, + : sum)
    for (int i = 0; i < N; i++) {
      sum += i;
#pragma omp scan inclusive(sum)
      out[i] = sum;
    }
#pragma omp simd reduction(inscan, + : before)
    for (int i = 0; i < N; i++) {
      steps[i] = before;
#pragma omp scan exclusive(before)
      before += 2;
    }
  }
  CHECK(sum == 4955 && before == 200);
  for (int i = 0; i < N; i++)
    CHECK(out[i] == 5 + i * (i + 1) / 2 && steps[i] == 2 * i);

  int total = 0, kept = 0, in_final = 0;
#pragma omp target parallel num_threads(2) map(total, kept, in_final)
#pragma omp single
  {
    int own = 1;
#pragma omp task final(1)
    own = 2, in_final = omp_in_final();
#pragma omp taskloop reduction(+ : total) grainsize(7)
    for (int i = 0; i < N; i++)
      total += i;
#pragma omp taskwait
    kept = own;
  }
  CHECK(total == 4950 && kept == 1 && in_final);
}
