// offcc.h.
#include "_cgo_export.h"
#include "caller.h"
#include "shim.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "offcc.h"

static pthread_key_t error_key;
static pthread_once_t error_once = PTHREAD_ONCE_INIT;

static void make_error_key(void) { pthread_key_create(&error_key, free); }

static char *current_error(void) {
  pthread_once(&error_once, make_error_key);
  return pthread_getspecific(error_key);
}

void shim_set_error(char *text) {
  free(current_error());
  pthread_setspecific(error_key, text);
}

const char *offcc_error(void) {
  const char *text = current_error();
  return text ? text : "no error";
}

static int refuse(const char *reason) {
  shim_set_error(strdup(reason));
  return -1;
}

static const char forked_child[] = "a process that was forked after its parent first used a device can't offload";

// Evaluates a call into Go as 0 or -1.
#define TRY(call) (shim_forked() ? refuse(forked_child) : SHIM_CALL(call) == SHIM_OK ? 0 : -1)

int offcc_device_count(void) {
  int count;
  return TRY(goPlainDeviceCount(&count)) ? -1 : count;
}

int offcc_find_kernel(const char *name, const offcc_kernel **kernel) {
  if (!name || !kernel)
    return refuse("offcc_find_kernel was given a null pointer");
  return TRY(goFindKernel((char *)name, (void **)kernel));
}

int offcc_find_global(int device, const char *name, void **address, size_t *size) {
  size_t unwanted;
  if (!name || !address)
    return refuse("offcc_find_global was given a null pointer");
  return TRY(goFindGlobal(device, (char *)name, address, size ? size : &unwanted));
}

int offcc_alloc(int device, size_t size, void **address) {
  SHIM_NOTE_CALLER();
  if (!address)
    return refuse("offcc_alloc was given a null pointer");
  *address = NULL;
  return TRY(goPlainAlloc(device, size, address));
}

int offcc_free(int device, void *address) {
  SHIM_NOTE_CALLER();
  return TRY(goPlainFree(device, (uintptr_t)address));
}

int offcc_copy_to_device(int device, void *destination, const void *source, size_t size) {
  SHIM_NOTE_CALLER();
  return TRY(goPlainCopy(device, true, (uintptr_t)destination, (uintptr_t)source, size));
}

int offcc_copy_from_device(int device, void *destination, const void *source, size_t size) {
  SHIM_NOTE_CALLER();
  return TRY(goPlainCopy(device, false, (uintptr_t)source, (uintptr_t)destination, size));
}

int offcc_launch(int device, const offcc_kernel *kernel, offcc_dim3 grid, offcc_dim3 block, size_t shared_bytes,
                 void *const *arguments, size_t count) {
  SHIM_NOTE_CALLER();
  if (shared_bytes > UINT32_MAX)
    return refuse("no device has that much shared memory");
  struct shim_launch launch = {device, kernel, arguments, count, {grid.x, grid.y ?: 1, grid.z ?: 1},
                               {block.x, block.y ?: 1, block.z ?: 1}, shared_bytes};
  return TRY(goLaunch(&launch));
}
