// A file of twins is built twice. With WRONG, each case has one fault, and the comment on the
// faulty access gives the case's name and the message. The argument names the case to run.
#include <stdlib.h>
#include <string.h>

#ifdef WRONG
#define EITHER(wrong, right) wrong
#else
#define EITHER(wrong, right) right
#endif

#define N 600
#define RUN(name) if (count == 1 || strcmp(arguments[1], #name) == 0) name()

static volatile double sink;
