// The tests look for the position of this region in the messages of failed calls.
int main(void) {
  static char a[1 << 20];
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 1 << 20; i++)
    a[i] = 1;
  return a[12345] - 1;
}
