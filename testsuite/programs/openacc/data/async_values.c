// Queued work takes the host's values as they are when it is met, apart from those that earlier
// queued work has yet to write.
#include <openacc.h>

#include "check.h"

enum { N = 8, STEPS = 50, SUM = STEPS * (STEPS + 1) / 2 };
static int step;

// Keeps a queue busy while the host runs ahead.
static void delay(int queue) {
#pragma acc serial async(queue)
  for (volatile int i = 0; i < 300000; i++) {}
}

int main(void) {
  int total[N] = {0}, inbox[N], implied[N], listed[N], routine[N];
#pragma acc data copy(total) create(inbox, routine)
  {
    delay(1);
    for (step = 1; step <= STEPS; step++) {
      for (int i = 0; i < N; i++) inbox[i] = implied[i] = listed[i] = routine[i] = step;
#pragma acc update device(inbox) async(1)
      acc_memcpy_to_device_async(acc_deviceptr(routine), routine, sizeof routine, 1);
#pragma acc kernels async(1) copyin(listed)
      for (int i = 0; i < N; i++) total[i] += inbox[i] + implied[i] + listed[i] + routine[i] + step;
    }
#pragma acc wait
  }
  CHECK(total[0] == 5 * SUM && total[N - 1] == 5 * SUM && step == STEPS + 1);

  // The first half comes from another queue, and the second from the host.
  int relay[N] = {0}, result[N], scale = 0;
  delay(1);
#pragma acc serial async(1) copyout(relay[0:N / 2])
  for (int i = 0; i < N / 2; i++) relay[i] = 1;
#pragma acc kernels async(1)
  scale = 10;
  relay[N - 1] = 2;
#pragma acc kernels async(2) wait(1) copyin(relay) copyout(result)
  for (int i = 0; i < N; i++) result[i] = relay[i] * scale;
  relay[N - 1] = 3;
#pragma acc wait
  CHECK(result[0] == 10 && result[N - 1] == 20);

  // So it is with what a region takes by value.
  int sum = 0;
  delay(1);
#pragma acc parallel loop async(1) reduction(+ : sum)
  for (int i = 0; i < 5; i++) sum++;
#pragma acc parallel loop async(1)
  for (int i = 0; i < sum; i++) result[i] = sum;
  delay(1);
#pragma acc serial async(1) copyout(relay)
  for (int i = 0; i < N; i++) relay[i] = 7;
#pragma acc serial async(2) wait(1) firstprivate(relay[0:N]) copyout(listed[0:1])
  listed[0] = relay[1];
#pragma acc wait
  CHECK(result[4] == 5 && result[5] == 0 && listed[0] == 7);

  // The value is the host's, though the device has another.
#pragma acc enter data copyin(step)
  delay(1);
#pragma acc serial async(1) present(step)
  step = -1;
#pragma acc update self(step) async(1)
#pragma acc serial async(1) copyout(result[0:1])
  result[0] = step;
#pragma acc wait
  step = -2;
#pragma acc serial async(1) copyout(result[1:1])
  result[1] = step;
#pragma acc wait
#pragma acc exit data delete(step)
  CHECK(result[0] == -1 && result[1] == -2);
}
