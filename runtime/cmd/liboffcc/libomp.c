// Every release of libomp is named libomp.so.5 and has one symbol version, so the
// loader takes one that is too old, and the program would stop at its first call
// of something newer.
#define _GNU_SOURCE
#include "shim.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

void shim_check_libomp(void) {
  // This is the newest entry point that clang calls. It came with libomp 19.
  if (dlsym(RTLD_DEFAULT, "__kmpc_dispatch_deinit"))
    return;
  void *in_every_release = dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
  dlerror();
  Dl_info libomp;
  if (!in_every_release || !dladdr(in_every_release, &libomp))
    return;
  char text[PATH_MAX + 256];
  snprintf(text, sizeof text,
           "offcc: error: %s is too old: this program needs libomp 19 or later\n"
           "offcc: note: install a newer one, or link with --carry-runtime, which puts one beside the program\n",
           libomp.dli_fname);
  shim_end(text, SHIM_FAIL);
}
