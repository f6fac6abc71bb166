// prints: warning: going on
// fails: error_at_execution.c:9: error: too few
int main(int count, char **arguments) {
  const char *reason = "too few";
#pragma omp error at(execution) severity(warning) message("going on")
  if (count > 1)
    return 0;
  else
#pragma omp error at(execution) message(reason)
    ;
}
