// The device memory routines (OpenMP 5.2, section 18.8), and the allocation
// functions behind libomp's target allocators.
#include "_cgo_export.h"
#include "caller.h"
#include "shim.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offcc.h"

enum { SUCCESS = 0, FAILURE = -1 };

static int outcome(int status) { return status == SHIM_OK ? SUCCESS : FAILURE; }

// For routines that have no way to return an error.
static void warn(const char *routine) { fprintf(stderr, "offcc: warning: %s: %s\n", routine, offcc_error()); }

void *omp_target_alloc(size_t size, int device) {
  SHIM_NOTE_CALLER();
  void *address = NULL;
  if (size > 0 && SHIM_CALL(goAlloc(device, size, &address)) == SHIM_HOST)
    return malloc(size);
  return address;
}

void omp_target_free(void *address, int device) {
  SHIM_NOTE_CALLER();
  if (!address)
    return;
  int status = SHIM_CALL(goFree(device, address));
  if (status == SHIM_HOST)
    free(address);
  else if (status == SHIM_FAILED)
    warn("omp_target_free");
}

void *omp_get_mapped_ptr(const void *host, int device) {
  return host ? (void *)SHIM_CALL(goMappedPointer(device, (void *)host)) : NULL;
}

int omp_target_is_present(const void *host, int device) { return omp_get_mapped_ptr(host, device) != NULL; }

int omp_target_is_accessible(const void *host, size_t size, int device) {
  return SHIM_CALL(goAccessible(device, (void *)host, size));
}

int omp_target_associate_ptr(const void *host, const void *address, size_t size, size_t offset, int device) {
  return address ? outcome(SHIM_CALL(goAssociate(device, (void *)host, size, (char *)address + offset))) : FAILURE;
}

int omp_target_disassociate_ptr(const void *host, int device) {
  return outcome(SHIM_CALL(goDisassociate(device, (void *)host)));
}

// A transfer is a copy of rows, or a fill if it has no source.
struct transfer {
  void *destination;
  const void *source;
  int destination_device, source_device, value;
  size_t row_size, row_count;
  struct shim_row *rows; // owned; null stands for one row at offset 0
};

static int perform(struct transfer *t) {
  int status;
  if (t->source) {
    struct shim_row whole = {0, 0};
    status = SHIM_CALL(goCopy(t->destination_device, t->destination, t->source_device, (void *)t->source, t->row_size,
                              t->rows ? t->rows : &whole, t->rows ? t->row_count : 1));
  } else if ((status = SHIM_CALL(goFill(t->destination_device, t->destination, t->value, t->row_size))) == SHIM_HOST) {
    memset(t->destination, t->value, t->row_size);
    status = SHIM_OK;
  }
  free(t->rows);
  return outcome(status);
}

// libomp's kmp_depend_info, and kmp_task_t with a transfer for its private data.
struct dependence {
  intptr_t address;
  size_t length;
  uint8_t flags;
};

struct task {
  void *shareds, *routine;
  int32_t part;
  void *data[2];
  struct transfer transfer;
};

extern int32_t __kmpc_global_thread_num(void *location) __attribute__((weak));
extern struct task *__kmpc_omp_target_task_alloc(void *location, int32_t thread, int32_t flags, size_t task_size,
                                                 size_t shareds_size, int32_t (*routine)(int32_t, struct task *),
                                                 int64_t device) __attribute__((weak));
extern int32_t __kmpc_omp_task_with_deps(void *location, int32_t thread, struct task *task, int32_t count,
                                         struct dependence *dependences, int32_t noalias_count, void *noalias)
    __attribute__((weak));
extern void __kmpc_omp_wait_deps(void *location, int32_t thread, int32_t count, void *dependences,
                                 int32_t noalias_count, void *noalias) __attribute__((weak));

void shim_wait_for(void *location, int32_t count, void *dependences) {
  if (count > 0)
    __kmpc_omp_wait_deps(location, __kmpc_global_thread_num(location), count, dependences, 0, NULL);
}

static int32_t run_task(int32_t thread, struct task *task) {
  if (perform(&task->transfer) != SUCCESS)
    shim_die(offcc_error());
  return 0;
}

extern int __tgt_get_num_devices(void);

static bool is_device(int device) { return device >= SHIM_INITIAL_DEVICE && device <= __tgt_get_num_devices(); }

// A depend object points to its dependences, and the record before the first
// holds their number.
static int defer(struct transfer *t, int object_count, struct dependence **objects) {
  if (!is_device(t->destination_device) || !is_device(t->source_device) || (object_count > 0 && !objects)) {
    free(t->rows);
    return FAILURE;
  }
  if (!__kmpc_omp_target_task_alloc)
    return perform(t);
  int32_t count = 0;
  struct dependence *all = NULL;
  for (int i = 0; i < object_count; i++) {
    intptr_t more = objects[i][-1].address;
    all = shim_resize(all, count + more + 1, sizeof *all);
    memcpy(all + count, objects[i], more * sizeof *all);
    count += more;
  }
  int32_t thread = __kmpc_global_thread_num(NULL);
  struct task *task = __kmpc_omp_target_task_alloc(NULL, thread, 0, sizeof *task, 0, run_task, t->destination_device);
  task->transfer = *t;
  __kmpc_omp_task_with_deps(NULL, thread, task, count, all, 0, NULL);
  free(all);
  return SUCCESS;
}

#define COPY_PARAMETERS                                                                            \
  void *destination, const void *source, size_t size, size_t destination_offset, size_t source_offset, \
      int destination_device, int source_device
#define COPY                                                                                       \
  (&(struct transfer){(char *)destination + destination_offset, (const char *)source + source_offset, \
                      destination_device, source_device, .row_size = size})

int omp_target_memcpy(COPY_PARAMETERS) {
  SHIM_NOTE_CALLER();
  if (size == 0)
    return SUCCESS;
  return destination && source ? perform(COPY) : FAILURE;
}

int omp_target_memcpy_async(COPY_PARAMETERS, int object_count, void *objects) {
  if (size == 0)
    return SUCCESS;
  return destination && source ? defer(COPY, object_count, objects) : FAILURE;
}

// One side of a rectangular copy, in elements.
struct extent {
  const size_t *offsets, *dimensions;
};

static bool fits(struct extent extent, const size_t *volume, int rank) {
  if (!extent.offsets || !extent.dimensions)
    return false;
  // The outermost dimension moves nothing, and programs pass it loosely.
  for (int d = 1; d < rank; d++)
    if (volume[d] > extent.dimensions[d] || extent.offsets[d] > extent.dimensions[d] - volume[d])
      return false;
  return true;
}

static size_t row_start(struct extent extent, const size_t *volume, int rank, size_t row) {
  size_t start = extent.offsets[rank - 1], pitch = extent.dimensions[rank - 1];
  for (int d = rank - 2; d >= 0; d--) {
    start += (extent.offsets[d] + row % volume[d]) * pitch;
    row /= volume[d];
    pitch *= extent.dimensions[d];
  }
  return start;
}

static bool plan_rows(struct transfer *t, size_t element_size, int rank, const size_t *volume, struct extent to,
                      struct extent from) {
  if (!t->destination || !t->source || rank < 1 || !volume || !fits(to, volume, rank) || !fits(from, volume, rank))
    return false;
  t->row_size = volume[rank - 1] * element_size;
  t->row_count = 1;
  for (int d = 0; d < rank - 1; d++)
    if (__builtin_mul_overflow(t->row_count, volume[d], &t->row_count))
      return false;
  if (!(t->rows = calloc(t->row_count ? t->row_count : 1, sizeof *t->rows)))
    return false;
  for (size_t row = 0; row < t->row_count; row++)
    t->rows[row] = (struct shim_row){row_start(to, volume, rank, row) * element_size,
                                     row_start(from, volume, rank, row) * element_size};
  return true;
}

#define RECT_PARAMETERS                                                                            \
  void *destination, const void *source, size_t element_size, int rank, const size_t *volume,      \
      const size_t *destination_offsets, const size_t *source_offsets, const size_t *destination_dimensions, \
      const size_t *source_dimensions, int destination_device, int source_device
#define PLAN_RECT(t)                                                                               \
  plan_rows(t, element_size, rank, volume, (struct extent){destination_offsets, destination_dimensions}, \
            (struct extent){source_offsets, source_dimensions})

// Two null pointers ask for the greatest number of dimensions.
int omp_target_memcpy_rect(RECT_PARAMETERS) {
  SHIM_NOTE_CALLER();
  struct transfer t = {destination, source, destination_device, source_device};
  if (!destination && !source)
    return INT_MAX;
  return PLAN_RECT(&t) ? perform(&t) : FAILURE;
}

int omp_target_memcpy_rect_async(RECT_PARAMETERS, int object_count, void *objects) {
  struct transfer t = {destination, source, destination_device, source_device};
  if (!destination && !source)
    return INT_MAX;
  return PLAN_RECT(&t) ? defer(&t, object_count, objects) : FAILURE;
}

#define FILL (&(struct transfer){address, NULL, device, device, value, size})

void *omp_target_memset(void *address, int value, size_t size, int device) {
  SHIM_NOTE_CALLER();
  if (address && size > 0 && perform(FILL) != SUCCESS)
    warn("omp_target_memset");
  return address;
}

void *omp_target_memset_async(void *address, int value, size_t size, int device, int object_count, void *objects) {
  if (address && size > 0 && defer(FILL, object_count, objects) != SUCCESS)
    shim_die("omp_target_memset_async: bad device number or list of dependences");
  return address;
}

void *llvm_omp_target_alloc_device(size_t size, int device) { return omp_target_alloc(size, shim_allocator_device(device)); }
void llvm_omp_target_free_device(void *address, int device) { omp_target_free(address, shim_allocator_device(device)); }

// Host and shared memory are the same here: pinned, and visible to the device.
void *llvm_omp_target_alloc_shared(size_t size, int device) {
  void *address = NULL;
  device = shim_allocator_device(device);
  if (size > 0 && SHIM_CALL(goAllocShared(device, size, &address)) == SHIM_HOST)
    return malloc(size);
  return address;
}

void llvm_omp_target_free_shared(void *address, int device) {
  if (!address)
    return;
  int status = SHIM_CALL(goFreeShared(address));
  if (status == SHIM_HOST)
    free(address);
  else if (status == SHIM_FAILED)
    warn("omp_free");
}

void *llvm_omp_target_alloc_host(size_t size, int device) { return llvm_omp_target_alloc_shared(size, device); }
void llvm_omp_target_free_host(void *address, int device) { llvm_omp_target_free_shared(address, device); }

// A region that runs on the host has no dynamic shared memory.
void *llvm_omp_target_dynamic_shared_alloc(void) { return NULL; }
