// What the stand-ins know of their node, and the changes that let many ranks share two cores.
#include "standin.h"
#include <sys/socket.h>

char gpu_addresses[MAX_GPUS][LINE_BYTES];
int gpu_count;
__thread int current_gpu;
static char fault[LINE_BYTES];

void read_line(char *line, const char *format, const char *name) {
  char path[512];
  snprintf(path, sizeof path, format, name);
  line[0] = 0;
  FILE *file = fopen(path, "r");
  if (!file) return;
  if (fgets(line, LINE_BYTES, file)) line[strcspn(line, "\n")] = 0;
  fclose(file);
}

bool has_fault(const char *name) { return strcmp(fault, name) == 0; }

int succeed(void) { return 0; }

__attribute__((constructor)) static void read_node(void) {
  read_line(fault, "/sys/standin/%s", "fault");
  for (; gpu_count < MAX_GPUS; gpu_count++) {
    char index[16];
    snprintf(index, sizeof index, "%d", gpu_count);
    read_line(gpu_addresses[gpu_count], "/sys/standin/gpu%s", index);
    if (!gpu_addresses[gpu_count][0]) return;
  }
}

// A topology file names cores that this machine lacks.
SUCCEEDS(sched_setaffinity)
SUCCEEDS(pthread_setaffinity_np)

// NCCL and MPI wait by spinning, which would starve the other ranks.
STAND_IN(sched_yield, void) { return usleep(2000); }

STAND_IN_RETURNING(ssize_t, recv, int socket, void *buffer, size_t bytes, int flags) {
  ssize_t received = recvfrom(socket, buffer, bytes, flags, NULL, NULL);
  if (received < 0 && errno == EAGAIN) {
    usleep(1000);
    errno = EAGAIN;
  }
  return received;
}
