// A network plugin that loads and then finds no device, as one for another fabric does. Interface: NCCL's net_v10.h.
static int start(void) { return 0; }

static int count_devices(int *count) {
  *count = 0;
  return 0;
}

const struct {
  const char *name;
  void *init, *devices, *never_called[24];
} ncclNetPlugin_v10 = {"Elsewhere", start, count_devices};
