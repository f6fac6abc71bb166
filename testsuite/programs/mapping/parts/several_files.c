#pragma omp begin declare target
static int own = 4000;
int shared;
#pragma omp end declare target
int linked[2];
#pragma omp declare target link(linked)

int other_own(void) { return own; }
#pragma omp declare target enter(other_own) indirect
int (*const chosen)(void) = other_own;

int linked_sum(void) { return linked[0] + linked[1]; }
