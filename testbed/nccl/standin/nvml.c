// NVML. Every GPU has all of its links to an NVSwitch. A GPU's handle is its index plus one.
#include "standin.h"
#include <nvml.h>

SUCCEEDS(nvmlInit)
SUCCEEDS(nvmlInit_v2)
SUCCEEDS(nvmlShutdown)
SUCCEEDS(nvmlDeviceGetCount)
SUCCEEDS(nvmlDeviceGetGpuFabricInfoV)
SUCCEEDS(nvmlDeviceGetPlatformInfo)

STAND_IN_RETURNING(const char *, nvmlErrorString, void) { return "Not Supported"; }
STAND_IN(nvmlSystemGetDriverVersion, char *version) { read_line(version, "/sys/module/%s/version", "nvidia"); return 0; }
STAND_IN(nvmlSystemGetConfComputeSettings, int *settings) { memset(settings + 1, 0, 4 * sizeof(int)); return 0; }
STAND_IN(nvmlSystemGetConfComputeState, int *state) { memset(state, 0, 3 * sizeof(int)); return 0; }
STAND_IN(nvmlDeviceGetCount_v2, int *count) { *count = gpu_count; return 0; }
STAND_IN(nvmlDeviceGetHandleByIndex, int index, size_t *gpu) { *gpu = index + 1; return 0; }
STAND_IN(nvmlDeviceGetIndex, size_t gpu, int *index) { *index = gpu - 1; return 0; }
STAND_IN(nvmlDeviceGetName, size_t gpu, char *name) { strcpy(name, GPU_NAME); return 0; }
STAND_IN(nvmlDeviceGetP2PStatus, size_t gpu, size_t peer, int what, int *status) { *status = 0; return 0; }
STAND_IN(nvmlDeviceGetNvLinkCapability, size_t gpu, int link, int what, int *has) { *has = 1; return 0; }
STAND_IN(nvmlDeviceGetNvLinkState, size_t gpu, int link, int *is_active) { *is_active = 1; return 0; }
STAND_IN(nvmlDeviceGetCurrPcieLinkWidth, size_t gpu, int *lanes) { *lanes = 16; return 0; }
STAND_IN(nvmlDeviceGetCurrPcieLinkGeneration, size_t gpu, int *generation) { *generation = 5; return 0; }
STAND_IN(nvmlDeviceGetPcieLinkMaxSpeed, size_t gpu, int *speed) { *speed = 5; return 0; }
STAND_IN(nvmlDeviceGetPciInfoExt, void) { return NVML_ERROR_NOT_SUPPORTED; }
STAND_IN(nvmlDeviceGetMemoryErrorCounter, size_t gpu, int kind, int since, int where, size_t *count) { *count = 0; return 0; }

STAND_IN(nvmlDeviceGetHandleByPciBusId, const char *address, size_t *gpu) {
  int index;
  int error = gpu_at(&index, address);
  *gpu = index + 1;
  return error;
}

STAND_IN(nvmlDeviceGetPciInfo_v3, size_t gpu, nvmlPciInfo_t *info) {
  strcpy(info->busIdLegacy, gpu_addresses[gpu - 1]);
  snprintf(info->busId, sizeof info->busId, "0000%.12s", gpu_addresses[gpu - 1]);
  return 0;
}

STAND_IN(nvmlDeviceGetCudaComputeCapability, size_t gpu, int *major, int *minor) {
  *major = COMPUTE_CAPABILITY;
  *minor = 0;
  return 0;
}

// NCCL takes this address for an NVSwitch.
STAND_IN(nvmlDeviceGetNvLinkRemotePciInfo, size_t gpu, int link, char *address) {
  strcpy(address, "fffffff:ffff:ff");
  return 0;
}

STAND_IN(nvmlDeviceGetNvLinkRemoteDeviceType, size_t gpu, int link, int *type) {
  *type = NVML_NVLINK_DEVICE_TYPE_SWITCH;
  return 0;
}

STAND_IN(nvmlDeviceGetFieldValues, size_t gpu, int count, nvmlFieldValue_t *fields) {
  for (nvmlFieldValue_t *field = fields; field < fields + count; field++) {
    field->nvmlReturn = NVML_SUCCESS;
    field->value.uiVal = field->fieldId == NVML_FI_DEV_NVLINK_GET_STATE;
  }
  return 0;
}
