// Only a handle can be a depend object.
int main(void) {
  int row[4];
#pragma omp depobj(row) depend(inout : row) // error: `row` is not a depend object
#pragma omp task depend(depobj : row) // error: `row` is not a depend object
  row[0] = 1;
}
