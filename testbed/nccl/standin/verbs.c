// libibverbs, with one port for each folder of /sys/class/infiniband. Connections succeed, and carry nothing.
#include "standin.h"
#include <dirent.h>
#include <infiniband/verbs.h>

#define MAX_ADAPTERS 64
#define WIDTH_4X 2
#define SPEED_NDR 128

// The adapters on which NCCL has connected a queue pair, with spaces between. The speed model goes by them.
char standin_connected[MAX_ADAPTERS * 16];

SUCCEEDS(ibv_ack_async_event)
SUCCEEDS(ibv_close_device)
SUCCEEDS(ibv_create_ah)
SUCCEEDS(ibv_create_srq)
SUCCEEDS(ibv_dealloc_pd)
SUCCEEDS(ibv_dereg_mr)
SUCCEEDS(ibv_destroy_ah)
SUCCEEDS(ibv_destroy_cq)
SUCCEEDS(ibv_destroy_qp)
SUCCEEDS(ibv_destroy_srq)
SUCCEEDS(ibv_fork_init)
SUCCEEDS(ibv_free_device_list)
SUCCEEDS(ibv_query_qp)

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

STAND_IN_RETURNING(void *, ibv_get_device_list, int *count) {
  struct dirent **entries;
  struct ibv_device **devices = calloc(MAX_ADAPTERS + 1, sizeof *devices);
  *count = scandir("/sys/class/infiniband", &entries, is_visible, versionsort);
  if (*count < 0) *count = 0;
  for (int index = 0; index < *count; index++) {
    devices[index] = calloc(1, sizeof **devices);
    strcpy(devices[index]->name, entries[index]->d_name);
    sprintf(devices[index]->dev_name, "uverbs%d", index);
  }
  return devices;
}

STAND_IN_RETURNING(const char *, ibv_get_device_name, struct ibv_device *device) { return device->name; }

STAND_IN_RETURNING(void *, ibv_open_device, struct ibv_device *device) {
  struct ibv_context *context = calloc(1, sizeof *context);
  context->device = device;
  context->ops.post_send = (void *)succeed;
  context->ops.post_recv = (void *)succeed;
  context->ops.poll_cq = (void *)succeed;
  return context;
}

STAND_IN(ibv_query_device, struct ibv_context *context, struct ibv_device_attr *attributes) {
  attributes->phys_port_cnt = 1;
  attributes->max_qp = 131072;
  attributes->node_guid = 0x1000 + atoi(context->device->dev_name + strlen("uverbs"));
  attributes->sys_image_guid = attributes->node_guid;
  return 0;
}

STAND_IN(ibv_query_port, struct ibv_context *context, int port, struct ibv_port_attr *attributes) {
  char line[LINE_BYTES];
  // The caller may have the older, shorter form of the structure.
  memset(attributes, 0, offsetof(struct ibv_port_attr, port_cap_flags2));
  read_line(line, "/sys/class/infiniband/%s/ports/1/state", context->device->name);
  attributes->state = atoi(line);
  read_line(line, "/sys/class/infiniband/%s/ports/1/rate", context->device->name);
  attributes->active_width = WIDTH_4X;
  attributes->active_speed = atoi(line) * SPEED_NDR / 400;
  attributes->link_layer = IBV_LINK_LAYER_INFINIBAND;
  attributes->active_mtu = IBV_MTU_4096;
  attributes->max_mtu = IBV_MTU_4096;
  attributes->lid = 1;
  attributes->gid_tbl_len = 1;
  attributes->pkey_tbl_len = 1;
  return 0;
}

STAND_IN(ibv_query_pkey, void *context, int port, int index, short *key) { *key = -1; return 0; }

STAND_IN(ibv_query_gid, void *context, int port, int index, char *gid) {
  memcpy(gid, "\xfe\x80\0\0\0\0\0\0\0\0\0\0\0\0\0\1", 16);
  return 0;
}

STAND_IN_RETURNING(void *, ibv_alloc_pd, struct ibv_context *context) {
  struct ibv_pd *domain = calloc(1, sizeof *domain);
  domain->context = context;
  return domain;
}

STAND_IN_RETURNING(void *, ibv_create_cq, struct ibv_context *context) {
  struct ibv_cq *queue = calloc(1, sizeof *queue);
  queue->context = context;
  return queue;
}

STAND_IN_RETURNING(void *, ibv_reg_mr, struct ibv_pd *domain, void *start, size_t bytes) {
  if (has_fault("memlock")) {
    errno = ENOMEM;
    return NULL;
  }
  struct ibv_mr *region = calloc(1, sizeof *region);
  region->addr = start;
  region->length = bytes;
  region->pd = domain;
  return region;
}

STAND_IN_RETURNING(void *, ibv_create_qp, struct ibv_pd *domain) {
  static int count;
  struct ibv_qp *pair = calloc(1, sizeof *pair);
  pair->context = domain->context;
  pair->pd = domain;
  pair->qp_num = ++count;
  return pair;
}

STAND_IN(ibv_modify_qp, struct ibv_qp *pair, struct ibv_qp_attr *attributes) {
  if (attributes->qp_state != IBV_QPS_RTR) return 0;
  if (has_fault("no route")) return ETIMEDOUT;
  char word[IBV_SYSFS_NAME_MAX + 2];
  snprintf(word, sizeof word, "%s ", pair->context->device->name);
  if (!strstr(standin_connected, word)) strcat(standin_connected, word);
  return 0;
}

// With one of these faults, mlx5_0 reports it once. All else waits forever, as on a healthy adapter.
STAND_IN(ibv_get_async_event, struct ibv_context *context, struct ibv_async_event *event) {
  static int reported;
  bool has_event = (has_fault("port error") || has_fault("adapter fatal")) && !strcmp(context->device->name, "mlx5_0");
  while (!has_event || __sync_fetch_and_add(&reported, 1)) pause();
  event->event_type = has_fault("port error") ? IBV_EVENT_PORT_ERR : IBV_EVENT_DEVICE_FATAL;
  event->element.port_num = 1;
  return 0;
}

STAND_IN_RETURNING(const char *, ibv_event_type_str, int event) {
  return event == IBV_EVENT_PORT_ERR ? "port error" : "local catastrophic error";
}
