// The functions of string.h, on text that the optimiser cannot see.
#include "check.h"
#include <string.h>

#define EXPECT(condition) failed = failed ? failed : (condition) ? 0 : __LINE__

int main(void) {
  char word[] = "mississippi", high[] = "\xe9", buffer[32];
  int failed = 0, four = 4;
#pragma omp target map(tofrom : failed) map(alloc : buffer)
  {
    EXPECT(strlen(word) == 11 && strnlen(word, four) == 4);
    EXPECT(strcmp(word, "mist") < 0 && strncmp(word, "mist", 3) == 0 && strcmp(high, word) > 0);
    EXPECT(memcmp(word + 1, word + 4, four) == 0 && memcmp(word, high, 1) < 0);
    EXPECT(strchr(word, 's') == word + 2 && strrchr(word, 's') == word + 6);
    EXPECT(strchr(word, 0) == word + 11 && !strchr(word, 'z') && !memchr(word, 'p', four));
    EXPECT(strstr(word, "ssip") == word + 5 && !strstr(word, "ppis") && strstr(word, "") == word);
    EXPECT(strspn(word, "ims") == 8 && strcspn(word, "p") == 8);
    EXPECT(memset(buffer, 'x', 8 * four) == buffer && buffer[31] == 'x');
    EXPECT(strncpy(buffer, high, four) == buffer && buffer[3] == 0 && buffer[4] == 'x');
    strncat(strcat(strcpy(buffer, word), "-"), word, four);
    EXPECT(strcmp(buffer, "mississippi-miss") == 0);
    memmove(buffer + 1, buffer, four);
    memcpy(buffer + 8, word, four);
    EXPECT(strcmp(buffer, "mmissssimissmiss") == 0);
    EXPECT(abs(-four) == 4 && labs(-four) == 4 && llabs(four) == 4);
  }
  if (failed)
    fprintf(stderr, "line %d\n", failed);
  CHECK(!failed);
}
