extern int scale;
#pragma omp declare target enter(scale)

int scaled(int value);
long flat_then_reduced(int n);
int team_then_fork_join(int n);
