// Loading and calling CPU images.
#ifndef OFFCC_CPU_NATIVE_H
#define OFFCC_CPU_NATIVE_H

#include <stddef.h>
#include <stdint.h>

struct cpu_image {
  void *handle;
  int file;
};

// Returns null, or a message that the caller frees.
char *cpu_load(struct cpu_image *image, const void *data, size_t size);
void cpu_unload(struct cpu_image image);
void *cpu_symbol(struct cpu_image image, const char *name);

// Readies the libomp that an image uses, if any, for its first parallel kernel.
void cpu_prepare_libomp(struct cpu_image image);

// Runs a kernel to its end, and returns 0 or an errno. get_level is libomp's
// omp_get_level, or null for a kernel that makes no OpenMP call.
int cpu_call(uintptr_t kernel, uintptr_t get_level, char *args);

#endif
