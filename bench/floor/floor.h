/* What the plain C programs share. */
#include <stdio.h>
#include <stdlib.h>

#define ITEMS 256
#define LAUNCHES 1000

#define CHECK(call)                                                                                \
  do {                                                                                             \
    int code = (call);                                                                             \
    if (code != 0) exit(fprintf(stderr, "%s gave %d\n", #call, code));                             \
  } while (0)
