void alone(float a[9]) {
#pragma omp teams loop
  for (int i = 0; i < 9; i++)
    a[i] = 0;
}

void nested(float a[9][9]) {
#pragma omp teams loop
  for (int i = 0; i < 9; i++)
#pragma omp loop
    for (int j = 0; j < 9; j++)
      a[i][j] = 0;
}
