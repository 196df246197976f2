// A stand-in for CUDA 13, NVML and libibverbs, under an unchanged libnccl.so.2.
// Device memory is host memory, kernels do nothing, and no payload moves. hardware.py describes the node in /sys.
#pragma once
#define _GNU_SOURCE
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Each defines a function with only the arguments that it uses. The assembler name avoids the header's prototype.
// None may pass `name` on to another, which would let cuda.h rename the function.
#define STAND_IN_RETURNING(type, name, ...) type own_##name(__VA_ARGS__) __asm__(#name); type own_##name(__VA_ARGS__)
#define STAND_IN(name, ...) int own_##name(__VA_ARGS__) __asm__(#name); int own_##name(__VA_ARGS__)
#define SUCCEEDS(name) int own_##name(void) __asm__(#name); int own_##name(void) { return 0; }

#define MAX_GPUS 16
#define LINE_BYTES 64
#define GPU_NAME "NVIDIA H100 80GB HBM3"
#define COMPUTE_CAPABILITY 9

extern char gpu_addresses[MAX_GPUS][LINE_BYTES];
extern int gpu_count;
extern __thread int current_gpu;

// Reads the first line of the file that `format` and `name` give. A missing file reads as empty.
void read_line(char *line, const char *format, const char *name);
// Whether a test has given this node that fault.
bool has_fault(const char *name);
// The stand-in of that name, or NULL.
void *stand_in_for(const char *name);
int succeed(void);

int allocate(void **memory, size_t bytes);
int gpu_at(int *gpu, const char *address);
int gpu_attribute(int *value, int attribute);
void gpu_uuid(char *uuid, int gpu);
