// A distribution may pair a new omp.h with an older libomp, which aborts on the
// newer number of omp_default_mem_space and on OpenMP 6.0's traits. These stand
// in front of libomp's routines, and pass everything on to a newer library.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

struct trait {
  int key;
  uintptr_t value;
};

enum { default_space = 99, last_old_trait = 8, null_allocator = 0 };

uintptr_t __kmpc_init_allocator(int gtid, uintptr_t space, int count, const struct trait *traits) {
  typeof(__kmpc_init_allocator) *next = dlsym(RTLD_NEXT, "__kmpc_init_allocator");
  const uintptr_t *own_default = dlsym(RTLD_NEXT, "omp_default_mem_space");
  if (!next || !own_default)
    return null_allocator;
  if (*own_default != default_space) {
    space = space == default_space ? *own_default : space;
    for (int i = 0; i < count; i++)
      if (traits[i].key > last_old_trait)
        return null_allocator;
  }
  return next(gtid, space, count, traits);
}

uintptr_t omp_init_allocator(uintptr_t space, int count, const struct trait *traits) {
  int (*global_thread_num)(void *location) = dlsym(RTLD_NEXT, "__kmpc_global_thread_num");
  return global_thread_num ? __kmpc_init_allocator(global_thread_num(NULL), space, count, traits) : null_allocator;
}
