int host_only(void);

// No device has the function that this kernel calls.
void never_called(void) {
#pragma omp target
  host_only();
}
