# Sources as editors really save them mean the same as clean ones.
printf '// The answer.\r#define ANSWER 40 \\\r + 2\r' >answer.h
printf '#include <stdio.h> // for printf\r#include "answer.h"\rint main(void) { // all of it\r  printf("%%d at %%d", ANSWER, __LINE__);\r}\r' >old_mac.c
ferry old_mac.c -o program
prints '42 at 4' ./program
iconv -t UTF-16 old_mac.c | ferry -x c - -I. -o program
prints '42 at 4' ./program
printf '// one\r\rint x = ;\r' >wrong.c
fails 'wrong.c:3:9' ferry -c wrong.c
