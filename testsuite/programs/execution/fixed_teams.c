// With its teams and threads fixed, a loop may count on the order of one thread's iterations.
#include "check.h"

enum { N = 3000 };
static int chain[N];

static void check_steps(int distance) {
  for (int i = 0; i < N; i++) {
    CHECK(chain[i] == i / distance);
    chain[i] = 0;
  }
}

int main(int argc, char **argv) {
  int one = argc, two = argc + 1;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1)
  for (int i = one; i < N; i++)
    chain[i] = chain[i - one] + 1;
  check_steps(1);

#pragma omp target teams distribute parallel for num_teams(one) num_threads(one)
  for (int i = one; i < N; i++)
    chain[i] = chain[i - one] + 1;
  check_steps(1);

#pragma omp target teams distribute parallel for num_teams(1) if (parallel : two < one)
  for (int i = one; i < N; i++)
    chain[i] = chain[i - one] + 1;
  check_steps(1);

#pragma omp target teams distribute parallel for num_teams(1) num_threads(2) schedule(static, 1)
  for (int i = two; i < N; i++)
    chain[i] = chain[i - two] + 1;
  check_steps(2);

  // Nothing here can tell how many teams there are.
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(1) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += chain[i] = i;
  CHECK(sum == N * (N - 1L) / 2);
  check_steps(1);
}
