static int both = 1, linked, host_only;
#pragma omp declare target enter(both) link(linked)

int uses_device_globals(void) { return both + linked; }
int uses_host_global(void) { return host_only; }
int calls(int (*pointer)(void)) { return pointer(); }
