// The coverage file of a run, in the format of internal/format/coverage. It is C because
// a program may count lines and never start Go.
#define _GNU_SOURCE
#include "calls.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

struct unit {
  struct unit *next;
  uint64_t *counters, count;
  const char *map;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct unit *units;
static bool written;
// The folder is settled at the start, since the program may change its own.
static char *folder;

static void *need(void *block) {
  if (!block) {
    fputs("offcc: error: out of host memory for coverage\n", stderr);
    _exit(EXIT_FAILURE);
  }
  return block;
}

static void take_lock(void) { pthread_mutex_lock(&lock); }
static void drop_lock(void) { pthread_mutex_unlock(&lock); }

// What ran before a fork is the parent's to report.
static void start_afresh(void) {
  for (struct unit *unit = units; unit; unit = unit->next)
    memset(unit->counters, 0, unit->count * sizeof *unit->counters);
  drop_lock();
}

static void begin(void) {
  const char *given = secure_getenv("OFFCC_COVERAGE_DIR");
  char *here = given && *given == '/' ? NULL : getcwd(NULL, 0);
  if (asprintf(&folder, "%s%s%s", here ? here : "", here ? "/" : "", given && *given ? given : ".") < 0)
    need(NULL);
  free(here);
  pthread_atfork(take_lock, drop_lock, start_afresh);
  atexit(sancov_write_lines);
}

void __offcc_coverage_add(uint64_t *counters, uint64_t count, const char *map) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, begin);
  struct unit *unit = need(malloc(sizeof *unit));
  take_lock();
  *unit = (struct unit){units, counters, count, map};
  units = unit;
  drop_lock();
}

void __offcc_coverage_detach(uint64_t *counters) {
  take_lock();
  for (struct unit *unit = units; unit && !written; unit = unit->next)
    if (unit->counters == counters) {
      size_t size = unit->count * sizeof *counters;
      unit->counters = memcpy(need(malloc(size)), counters, size);
      unit->map = need(strdup(unit->map));
    }
  drop_lock();
}

static bool write_units(const char *path) {
  FILE *file = fopen(path, "wxe");
  if (!file)
    return false;
  fputs("{\"offcc_coverage\":1,\"units\":[", file);
  for (struct unit *unit = units; unit; unit = unit->next) {
    fprintf(file, "\n{\"map\":%s,\"counts\":[", unit->map);
    for (uint64_t i = 0; i < unit->count; i++)
      fprintf(file, "%s%" PRIu64, i ? "," : "", __atomic_load_n(&unit->counters[i], __ATOMIC_RELAXED));
    fputs(unit->next ? "]}," : "]}", file);
  }
  fputs("\n]}\n", file);
  bool failed = ferror(file);
  return fclose(file) == 0 && !failed;
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0777);
  }
}

// The time keeps apart runs that get the same process ID, as they do in containers.
static void write_file(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  char *path, *partial;
  if (asprintf(&path, "%s/%.128s.%d.%jx%08lx.offcov", folder, program_invocation_short_name, getpid(), (intmax_t)now.tv_sec, now.tv_nsec) < 0 ||
      asprintf(&partial, "%s.part", path) < 0)
    need(NULL);
  make_folders(path);
  if (!write_units(partial) || rename(partial, path) != 0) {
    fprintf(stderr, "offcc: warning: can't write the coverage file in %s: %m\noffcc: note: OFFCC_COVERAGE_DIR names another folder\n", folder);
    unlink(partial);
  }
  free(partial);
  free(path);
}

void sancov_write_lines(void) {
  take_lock();
  if (units && !written)
    write_file();
  written = true;
  drop_lock();
}
