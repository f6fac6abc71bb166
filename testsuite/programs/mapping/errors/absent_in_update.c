// A motion clause with the present modifier needs its item to be present, strided or not.
// devices: cpu emu32
// fails: `values[0:2:2]`
// fails: absent_in_update.c:8

int main(void) {
  int values[4] = {0};
#pragma omp target update to(present : values[0:2:2])
}
