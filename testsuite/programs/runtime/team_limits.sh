# Variables set the teams and threads of a region that has no clause for them.
echo '#include <omp.h>
#include <stdio.h>
int main(void) {
#pragma omp target teams
#pragma omp parallel
  if (omp_get_team_num() + omp_get_thread_num() == 0)
    printf("%d of %d\n", omp_get_num_teams(), omp_get_num_threads());
}' >teams.c
ferry -fopenmp --offload-arch=emu32 teams.c -o teams

prints '3 of 4' env OMP_NUM_TEAMS=3 OMP_TEAMS_THREAD_LIMIT=4 ./teams
prints '5 of 2' env OMP_NUM_TEAMS_DEV=3 OMP_NUM_TEAMS_DEV_0=5 OMP_TEAMS_THREAD_LIMIT_ALL=2 ./teams
fails 'OMP_NUM_TEAMS_DEV is "many"' env OMP_NUM_TEAMS_DEV=many ./teams
