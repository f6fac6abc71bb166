// A fault in a mapper's item names that item.
// devices: cpu emu32
// fails: `v.data[0:v.length]`
// fails: negative_length_in_mapper.c:7

typedef struct { int length, *data; } vector;
#pragma omp declare mapper(vector v) map(v, v.data[0:v.length])

int main(void) {
  int data[2];
  vector broken = {-2, data};
#pragma omp target enter data map(to : broken)
}
