// Private copies and reductions of variable-length arrays, and of sections behind pointers.
#include "check.h"

int main(int argc, char **argv) {
  int n = argc + 3, varying[n], sums[30], (*blocks[3])[4];
  long first[4] = {1, 1, 1, 1}, second[4] = {2, 2, 2, 2}, *rows[2] = {second, first};
#pragma acc parallel loop gang num_gangs(4) private(varying, blocks[1 : 2][0 : n][0 : 4])
  for (int g = 0; g < 30; g++) {
#pragma acc loop vector
    for (int i = 0; i < n; i++)
      varying[i] = g + i, blocks[1][i][3] = i, blocks[2][i][0] = 10 * i;
    sums[g] = varying[n - 1] + blocks[1][2][3] + blocks[2][3][0];
  }
  for (int g = 0; g < 30; g++)
    CHECK(sums[g] == g + 35);

#pragma acc parallel loop num_gangs(3) vector_length(5) reduction(+ : rows[0 : 2][1 : 3])
  for (int i = 0; i < 60; i++)
    rows[i % 2][1 + i % 3]++;
  CHECK(first[0] == 1 && first[3] == 11 && second[0] == 2 && second[1] == 12);
}
