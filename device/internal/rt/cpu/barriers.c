// Barriers that a kernel's own thread passes when no other takes part.
#include <stdbool.h>

#include "tasks.h"

int32_t omp_get_level(void), omp_get_num_teams(void);
void __kmpc_barrier(location loc, int32_t gtid);
int32_t __kmpc_cancel_barrier(location loc, int32_t gtid);
void __kmpc_end_reduce(location loc, int32_t gtid, void *lock);
void __kmpc_copyprivate(location loc, int32_t gtid, size_t size, void *data, void copy(void *, void *), int32_t is_source);

static bool is_alone(void) { return omp_get_level() == 0 && omp_get_num_teams() == 1; }

void __offcc_barrier(location loc, int32_t gtid) {
  if (!is_alone())
    __kmpc_barrier(loc, gtid);
}

int32_t __offcc_cancel_barrier(location loc, int32_t gtid) { return is_alone() ? 0 : __kmpc_cancel_barrier(loc, gtid); }

void __offcc_end_reduce(location loc, int32_t gtid, void *lock) {
  if (!is_alone())
    __kmpc_end_reduce(loc, gtid, lock);
}

void __offcc_copyprivate(location loc, int32_t gtid, size_t size, void *data, void copy(void *, void *), int32_t is_source) {
  if (!is_alone())
    __kmpc_copyprivate(loc, gtid, size, data, copy, is_source);
}
