// The CUDA driver. An allocation's handle is a memfd, so that the ranks of a node can pass it to each other.
#include "standin.h"

#define GRANULARITY (2 << 20)

static struct mapping {
  size_t start, bytes, handle;
} mappings[65536];
static int mapping_count;

static struct mapping *mapping_at(size_t address) {
  for (int index = mapping_count - 1; index >= 0; index--) {
    if (address - mappings[index].start < mappings[index].bytes) return &mappings[index];
  }
  return NULL;
}

STAND_IN(cuGetErrorString, int error, const char **text) {
  *text = "unknown error";
  if (error == CUDA_ERROR_INVALID_VALUE) *text = "invalid argument";
  if (error == CUDA_ERROR_OUT_OF_MEMORY) *text = "out of memory";
  if (error == CUDA_ERROR_ECC_UNCORRECTABLE) *text = "uncorrectable ECC error encountered";
  return 0;
}

STAND_IN(cuDeviceGet, int *gpu, int index) { *gpu = index; return 0; }
STAND_IN(cuDeviceGetCount, int *count) { *count = gpu_count; return 0; }
STAND_IN(cuDeviceGetUuid, char *uuid, int gpu) { gpu_uuid(uuid, gpu); return 0; }
STAND_IN(cuDeviceGetCliqueCount, void) { return CUDA_ERROR_NOT_SUPPORTED; }
STAND_IN(cuDeviceGetAttribute, int *value, int attribute) { return gpu_attribute(value, attribute); }
STAND_IN(cuCtxGetDevice, int *gpu) { *gpu = current_gpu; return 0; }
STAND_IN(cuCtxGetCurrent, void **context) { *context = &gpu_count; return 0; }
STAND_IN(cuLaunchKernelEx, void) { return has_fault("ecc") ? CUDA_ERROR_ECC_UNCORRECTABLE : 0; }
STAND_IN(cuMemGetAllocationGranularity, size_t *bytes) { *bytes = GRANULARITY; return 0; }
STAND_IN(cuMulticastGetGranularity, size_t *bytes) { *bytes = GRANULARITY; return 0; }
STAND_IN(cuMulticastBindMem, void) { return has_fault("multicast") ? CUDA_ERROR_INVALID_VALUE : 0; }
STAND_IN(cuMemAddressReserve, void **memory, size_t bytes) { return allocate(memory, bytes); }
STAND_IN(cuMemExportToShareableHandle, int *descriptor, size_t handle) { *descriptor = dup(handle); return 0; }
STAND_IN(cuMemImportFromShareableHandle, size_t *handle, size_t descriptor) { *handle = dup(descriptor); return 0; }

STAND_IN(cuMemCreate, size_t *handle, size_t bytes) {
  if (has_fault("gpu memory")) return CUDA_ERROR_OUT_OF_MEMORY;
  *handle = memfd_create("gpu", 0);
  return ftruncate(*handle, bytes) ? CUDA_ERROR_OUT_OF_MEMORY : 0;
}

STAND_IN(cuMulticastCreate, size_t *handle, CUmulticastObjectProp *properties) {
  return own_cuMemCreate(handle, properties->size);
}

STAND_IN(cuMemMap, size_t start, size_t bytes, size_t offset, size_t handle) {
  mappings[__sync_fetch_and_add(&mapping_count, 1)] = (struct mapping){start, bytes, handle};
  return mmap((void *)start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, handle, offset) == MAP_FAILED;
}

STAND_IN(cuMemRetainAllocationHandle, size_t *handle, size_t address) {
  struct mapping *found = mapping_at(address);
  if (!found) return CUDA_ERROR_INVALID_VALUE;
  *handle = found->handle;
  return 0;
}

STAND_IN(cuMemGetAddressRange, size_t *start, size_t *bytes, size_t address) {
  struct mapping *found = mapping_at(address);
  if (start) *start = found ? found->start : address;
  if (bytes) *bytes = found ? found->bytes : 1ul << 36;
  return 0;
}

STAND_IN(cuMemGetAllocationPropertiesFromHandle, CUmemAllocationProp *properties) {
  memset(properties, 0, sizeof *properties);
  properties->type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties->requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties->location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return 0;
}
