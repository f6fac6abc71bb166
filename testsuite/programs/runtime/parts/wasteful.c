// Each array is copied in a way that does no good, unless the argument asks for a data region.
enum { N = 1000 };
static double state[N], weights[N], mask[N], unused[N];

static void step(void) {
#pragma omp target teams loop map(state, mask) map(to : weights)
  for (int i = 0; i < N; i++)
    state[i] += 1 + weights[i] + mask[i];
}

int main(int argc, char **argv) {
#pragma omp target data map(to : unused) if (argc == 1)
#pragma omp target data map(state) map(to : weights, mask) if (argc > 1)
  for (int round = 0; round < 5; round++)
    step();
  return state[0] != 5;
}
