// A bare launch and wait is the floor for an empty region.
__global__ void empty_kernel(int unused) {}

int main(void) {
  MEASURE("empty_launch", for (int i = 0; i < BATCH; i++) LAUNCH(empty_kernel, 1, 0));
}
