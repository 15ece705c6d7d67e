// A process ends when its last thread calls pthread_exit. The runtime's own threads
// never end, so they must not count.
//
// glibc has no call for that, but exports its count of threads for debuggers. With
// a C library that does not, the runtime's threads count like any other.
#define _GNU_SOURCE
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_uint *_Atomic live_threads;

void shim_find_thread_count(void) {
  if (!live_threads && !(live_threads = dlvsym(RTLD_DEFAULT, "__nptl_nthreads", "GLIBC_PRIVATE")))
    dlerror();
}

// internal/build/rtbuild sends the runtime's calls of pthread_create to shim_create_thread,
// and this name to the C library's. A plain `go build` does neither.
extern typeof(pthread_create) shim_real_pthread_create;
#ifndef SHIM_RTBUILD
// A weak name would not draw a wrapper, such as that of -fsplit-stack, from its archive.
#pragma weak shim_real_pthread_create
#endif

struct start {
  void *(*function)(void *), *argument;
};

static void *end_process(void *unused) { exit(EXIT_SUCCESS); }

static void *run_uncounted(void *block) {
  struct start start = *(struct start *)block;
  free(block);
  atomic_uint *count = live_threads;
  // The program's last thread has just left, seeing this one. Exit handlers may need this one to run.
  pthread_t ender;
  if (count && atomic_fetch_sub(count, 1) == 1)
    shim_real_pthread_create(&ender, NULL, end_process, NULL);
  void *result = start.function(start.argument);
  if (count)
    atomic_fetch_add(count, 1);
  return result;
}

int shim_create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
  struct start *start = malloc(sizeof *start);
  if (!start)
    return EAGAIN;
  *start = (struct start){function, argument};
  int error = shim_real_pthread_create(thread, attributes, run_uncounted, start);
  if (error)
    free(start);
  return error;
}
