// The CUDA runtime. Every event and stream is always complete.
#include "standin.h"

// Larger copies are skipped, so that a buffer of 16 GiB is never touched and costs nothing.
#define LARGEST_COPY (1 << 16)
#define GPU_MEMORY (79ul << 30)
#define MULTIPROCESSORS 132
#define MAKES_A_HANDLE(name) STAND_IN(name, void **handle) { *handle = malloc(8); return 0; }
#define ALLOCATES(name) STAND_IN(name, void **memory, size_t bytes) { return allocate(memory, bytes); }

SUCCEEDS(cudaDeviceEnablePeerAccess)
SUCCEEDS(cudaDeviceSetLimit)
SUCCEEDS(cudaDeviceSynchronize)
SUCCEEDS(cudaEventDestroy)
SUCCEEDS(cudaEventQuery)
SUCCEEDS(cudaEventRecord)
SUCCEEDS(cudaEventSynchronize)
SUCCEEDS(cudaFree)
SUCCEEDS(cudaFreeAsync)
SUCCEEDS(cudaFreeHost)
SUCCEEDS(cudaFuncSetAttribute)
SUCCEEDS(cudaGetLastError)
SUCCEEDS(cudaHostRegister)
SUCCEEDS(cudaHostUnregister)
SUCCEEDS(cudaIpcCloseMemHandle)
SUCCEEDS(cudaIpcGetMemHandle)
SUCCEEDS(cudaLaunchKernel)
SUCCEEDS(cudaMemPoolDestroy)
SUCCEEDS(cudaMemPoolSetAttribute)
SUCCEEDS(cudaPeekAtLastError)
SUCCEEDS(cudaStreamDestroy)
SUCCEEDS(cudaStreamQuery)
SUCCEEDS(cudaStreamSynchronize)
SUCCEEDS(cudaStreamWaitEvent)
SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
SUCCEEDS(__cudaGetKernel)
SUCCEEDS(__cudaLaunchKernel)
SUCCEEDS(__cudaPopCallConfiguration)
SUCCEEDS(__cudaPushCallConfiguration)
MAKES_A_HANDLE(cudaEventCreate)
MAKES_A_HANDLE(cudaEventCreateWithFlags)
MAKES_A_HANDLE(cudaGetFuncBySymbol)
MAKES_A_HANDLE(cudaMemPoolCreate)
MAKES_A_HANDLE(cudaStreamCreateWithFlags)
ALLOCATES(cudaHostAlloc)
ALLOCATES(cudaMalloc)
ALLOCATES(cudaMallocFromPoolAsync)
ALLOCATES(cudaMallocHost)

int allocate(void **memory, size_t bytes) {
  *memory = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return *memory == MAP_FAILED ? cudaErrorMemoryAllocation : 0;
}

STAND_IN(cudaIpcOpenMemHandle, void **memory) { return allocate(memory, 1 << 28); }
STAND_IN(cudaHostGetDevicePointer, void **on_gpu, void *on_host) { *on_gpu = on_host; return 0; }
STAND_IN(cudaMemGetInfo, size_t *unused, size_t *all) { *unused = *all = GPU_MEMORY; return 0; }

STAND_IN(cudaMemcpy, void *to, void *from, size_t bytes) {
  if (bytes < LARGEST_COPY) memmove(to, from, bytes);
  return 0;
}

STAND_IN(cudaMemset, void *to, int value, size_t bytes) {
  if (bytes < LARGEST_COPY) memset(to, value, bytes);
  return 0;
}

STAND_IN(cudaMemcpyAsync, void *to, void *from, size_t bytes) { return own_cudaMemcpy(to, from, bytes); }
STAND_IN(cudaMemsetAsync, void *to, int value, size_t bytes) { return own_cudaMemset(to, value, bytes); }
STAND_IN(cudaLaunchHostFunc, void *stream, void (*function)(void *), void *data) { function(data); return 0; }
STAND_IN(cudaStreamIsCapturing, void *stream, int *status) { *status = 0; return 0; }
STAND_IN(cudaStreamGetCaptureInfo, void *stream, int *status) { *status = 0; return 0; }
STAND_IN(cudaStreamGetId, void *stream, size_t *id) { *id = (size_t)stream; return 0; }
STAND_IN(cudaEventElapsedTime, float *milliseconds) { *milliseconds = 1; return 0; }
STAND_IN(cudaDriverGetVersion, int *version) { *version = CUDA_VERSION; return 0; }
STAND_IN(cudaRuntimeGetVersion, int *version) { *version = CUDA_VERSION; return 0; }
STAND_IN(cudaGetDeviceCount, int *count) { *count = gpu_count; return 0; }
STAND_IN(cudaGetDevice, int *gpu) { *gpu = current_gpu; return 0; }
STAND_IN(cudaDeviceCanAccessPeer, int *can) { *can = 1; return 0; }
STAND_IN(cudaDeviceGetByPCIBusId, int *gpu, const char *address) { return gpu_at(gpu, address); }
STAND_IN(cudaDeviceGetAttribute, int *value, int attribute) { return gpu_attribute(value, attribute); }

STAND_IN(cudaSetDevice, int gpu) {
  if (gpu < 0 || gpu >= gpu_count) return cudaErrorInvalidDevice;
  current_gpu = gpu;
  return 0;
}

STAND_IN(cudaDeviceGetPCIBusId, char *address, int bytes, int gpu) {
  snprintf(address, bytes, "%s", gpu_addresses[gpu]);
  return 0;
}

STAND_IN(cudaFuncGetAttributes, struct cudaFuncAttributes *attributes) {
  memset(attributes, 0, offsetof(struct cudaFuncAttributes, binaryVersion));
  attributes->maxThreadsPerBlock = 1024;
  return 0;
}

STAND_IN(cudaPointerGetAttributes, struct cudaPointerAttributes *attributes, void *pointer) {
  attributes->type = cudaMemoryTypeDevice;
  attributes->device = current_gpu;
  attributes->devicePointer = pointer;
  attributes->hostPointer = NULL;
  return 0;
}

STAND_IN(cudaGetDeviceProperties, struct cudaDeviceProp *properties, int gpu) {
  memset(properties, 0, sizeof *properties);
  strcpy(properties->name, GPU_NAME);
  properties->major = COMPUTE_CAPABILITY;
  properties->totalGlobalMem = GPU_MEMORY;
  properties->multiProcessorCount = MULTIPROCESSORS;
  gpu_uuid(properties->uuid.bytes, gpu);
  return 0;
}

int gpu_at(int *gpu, const char *address) {
  for (*gpu = 0; *gpu < gpu_count; ++*gpu) {
    if (strcasecmp(gpu_addresses[*gpu], address) == 0) return 0;
  }
  return cudaErrorInvalidDevice;
}

void gpu_uuid(char *uuid, int gpu) {
  char node[LINE_BYTES];
  read_line(node, "/sys/standin/%s", "node");
  memset(uuid, 0, 16);
  snprintf(uuid, 16, "%x%.14s", gpu & 15, node);
}

// The runtime and the driver number their attributes alike.
int gpu_attribute(int *value, int attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = COMPUTE_CAPABILITY; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = MULTIPROCESSORS; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = 232448; break;
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED: *value = 1; break;
    default: *value = 0;
  }
  return 0;
}

// A call of the driver that has no stand-in succeeds.
STAND_IN(cudaGetDriverEntryPointByVersion, const char *name, void **function, int version, size_t flags, int *status) {
  *function = stand_in_for(name) ?: succeed;
  if (status) *status = 0;
  return 0;
}
