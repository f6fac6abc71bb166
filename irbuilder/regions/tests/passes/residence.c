double table[4], unrelated[4];
double *row = table;
#pragma omp declare target(row)
