// A tuner that follows the file in NCCL_TUNER_CONFIG_FILE, in the format that NCCL documents for its example tuner,
// which is in no package. The first row that matches decides. Interface: NCCL's tuner_v4.h.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum column { COLLECTIVE, MIN_BYTES, MAX_BYTES, ALGORITHM, PROTOCOL, CHANNELS, NODES, RANKS, COLUMNS };

// In the order of NCCL's own numbers.
static const char *COLLECTIVES[] = {"broadcast", "reduce", "allgather", "reducescatter", "allreduce", NULL};
static const char *ALGORITHMS[] = {"tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat", NULL};
static const char *PROTOCOLS[] = {"ll", "ll128", "simple", NULL};
static long long rows[256][COLUMNS], node_count, rank_count;
static int row_count;

static long long value_of(const char *text, int column) {
  const char **names = NULL;
  if (column == COLLECTIVE) names = COLLECTIVES;
  if (column == ALGORITHM) names = ALGORITHMS;
  if (column == PROTOCOL) names = PROTOCOLS;
  if (!names) return atoll(text);
  for (int index = 0; names[index]; index++) {
    if (strcmp(names[index], text) == 0) return index;
  }
  abort();
}

static int start(size_t ranks, size_t nodes) {
  char line[512];
  rank_count = ranks;
  node_count = nodes;
  FILE *file = fopen(getenv("NCCL_TUNER_CONFIG_FILE"), "r");
  for (row_count = 0; fgets(line, sizeof line, file);) {
    if (line[0] == '#') continue;
    for (int column = 0; column < COLUMNS; column++) {
      rows[row_count][column] = value_of(strtok(column ? NULL : line, ",\n"), column);
    }
    row_count++;
  }
  return fclose(file);
}

// `costs` is one flat table, in which a negative cost marks what NCCL cannot run.
static int choose(void *context, int collective, long long bytes, int operations, float *costs, int algorithms,
                  int protocols) {
  for (long long *row = rows[0]; row < rows[row_count]; row += COLUMNS) {
    float *cost = &costs[row[ALGORITHM] * protocols + row[PROTOCOL]];
    if (row[COLLECTIVE] != collective || bytes < row[MIN_BYTES] || bytes > row[MAX_BYTES] || *cost < 0) continue;
    if ((row[NODES] != -1 && row[NODES] != node_count) || (row[RANKS] != -1 && row[RANKS] != rank_count)) continue;
    *cost = 0;
    break;
  }
  return 0;
}

static int stop(void) { return 0; }

const struct {
  const char *name;
  void *init, *get_coll_info, *destroy;
} ncclTunerPlugin_v4 = {"FromFile", start, choose, stop};
