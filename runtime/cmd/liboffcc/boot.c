// Starts Go inside a C program without disturbing it.
#define _GNU_SOURCE
#include "shim.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// internal/build/rtbuild gives these names to Go's library initialiser, which it takes
// out of .init_array, and to runtime.sigtable, after checking their shape. In a plain
// `go build` both are null, and Go starts by itself.
struct go_signal {
  int32_t flags;
  const char *name;
  intptr_t name_length;
};
extern void shim_go_initialiser(int argc, char **argv) __attribute__((weak));
extern struct go_signal shim_go_signals[] __attribute__((weak));

// Go leaves a signal with no flags alone: it installs no handler, changes none,
// and keeps it blocked on its own threads. Only glibc's two private signals, 32
// and 33, must stay deliverable there.
static void disown_signals(void) {
  for (int number = 1; number < NSIG; number++)
    if (number != 32 && number != 33)
      shim_go_signals[number].flags = 0;
}

// Preemption would need a signal, and following cgroup limits two open files.
// Stacks must not shrink: see goPrepareThread.
static char go_settings[] =
    "GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,gcshrinkstackoff=1,cgocheck=0";

// The program's environment may hold settings meant for other Go programs.
static bool configures_go(const char *variable) {
  static const char *const names[] = {"GODEBUG=", "GOGC=", "GOMAXPROCS=", "GOMEMLIMIT=", "GOTRACEBACK="};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    if (strncmp(variable, names[i], strlen(names[i])) == 0)
      return true;
  return false;
}

// Go reads argv, the environment and the auxiliary vector as one array, as the
// kernel lays them out. The original is gone or stale by now, so this makes one.
static char **make_start_block(void) {
  static const unsigned long keys[] = {AT_PAGESZ, AT_SYSINFO_EHDR, AT_HWCAP, AT_HWCAP2, AT_SECURE};
  enum { KEYS = sizeof keys / sizeof *keys };
  // Go reads a string in whole vectors, past its end.
  size_t variables = 0, text_size = 64;
  for (; environ && environ[variables]; variables++)
    text_size += strlen(environ[variables]) + 1;
  size_t words = 2 + variables + 2 + 2 * (KEYS + 1);
  // It stays reachable, for leak checkers.
  static char **volatile block;
  block = shim_resize(NULL, words * sizeof *block + text_size, 1);
  memset(block, 0, words * sizeof *block + text_size);
  char **word = block, *text = (char *)(block + words);
  *word++ = "offcc";
  *word++ = NULL;
  *word++ = go_settings;
  for (size_t i = 0; i < variables; i++)
    if (!configures_go(environ[i])) {
      *word++ = text;
      text = stpcpy(text, environ[i]) + 1;
    }
  *word++ = NULL;
  for (int i = 0; i < KEYS; i++) {
    *word++ = (char *)keys[i];
    *word++ = (char *)getauxval(keys[i]);
  }
  *word++ = (char *)AT_NULL;
  *word++ = NULL;
  return block;
}

// Go reserves this much address space as it starts, and prints its stacks if it can't.
static void require_address_space(void) {
  const size_t needed = 768 << 20;
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return;
  void *trial = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED)
    shim_die("the runtime needs 768 MiB of address space, though it uses little of it as memory\n"
             "offcc: note: raise the limit, with ulimit -v");
  munmap(trial, needed);
}

void shim_boot(void) {
  if (!shim_go_initialiser)
    return;
  require_address_space();
  disown_signals();
  shim_go_initialiser(1, make_start_block());
}
