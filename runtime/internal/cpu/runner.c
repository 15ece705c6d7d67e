// A kernel must start outside any parallel region: libomp would otherwise give
// it the host's thread numbers and no threads of its own, and hangs on a league
// of teams in a helper thread. So a kernel that is launched from inside one goes
// to a runner, a thread that libomp sees as an initial thread.
#include "native.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

// Each runner may fill the machine, so more would only take turns.
enum { MAX_RUNNERS = 4 };

struct runner {
  sem_t start, done;
  void (*kernel)(void *);
  void *args;
  bool exists, busy;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static struct runner runners[MAX_RUNNERS];

static void wait_for(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0 && errno == EINTR) {
  }
}

static void *serve(void *argument) {
  for (struct runner *runner = argument;; sem_post(&runner->done)) {
    wait_for(&runner->start);
    runner->kernel(runner->args);
  }
  return NULL;
}

static struct runner *claim(void) {
  pthread_mutex_lock(&lock);
  for (;; pthread_cond_wait(&freed, &lock))
    for (struct runner *runner = runners; runner < runners + MAX_RUNNERS; runner++)
      if (!runner->busy) {
        runner->busy = true;
        pthread_mutex_unlock(&lock);
        return runner;
      }
}

static void release(struct runner *runner) {
  pthread_mutex_lock(&lock);
  runner->busy = false;
  pthread_cond_signal(&freed);
  pthread_mutex_unlock(&lock);
}

static int create(struct runner *runner) {
  pthread_t thread;
  sem_init(&runner->start, 0, 0);
  sem_init(&runner->done, 0, 0);
  int error = pthread_create(&thread, NULL, serve, runner);
  runner->exists = error == 0;
  return error ? error : pthread_detach(thread);
}

int cpu_call(uintptr_t kernel, uintptr_t get_level, char *args) {
  if (!get_level || ((int (*)(void))get_level)() == 0) {
    ((void (*)(void *))kernel)(args);
    return 0;
  }
  struct runner *runner = claim();
  int error = runner->exists ? 0 : create(runner);
  if (!error) {
    runner->kernel = (void (*)(void *))kernel;
    runner->args = args;
    sem_post(&runner->start);
    wait_for(&runner->done);
  }
  release(runner);
  return error;
}
