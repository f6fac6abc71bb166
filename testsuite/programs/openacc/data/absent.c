// An update needs its data to be present.
// devices: cpu emu32
// fails: `values[1:2]` is not on the device
// fails: absent.c:8

int main(void) {
  int values[4] = {0};
#pragma acc update self(values[1:2])
}
