/* Says which programs it was loaded into. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void announce(void) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK");
  fprintf(stderr, "loaded %s in %s rank=%s\n", NAME, program_invocation_short_name, rank ? rank : "none");
}
