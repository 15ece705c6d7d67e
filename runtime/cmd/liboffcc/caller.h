// Routines such as omp_target_alloc are told no source line. They note where
// they will return to, and offcc trace finds the line from that.
#ifndef OFFCC_CALLER_H
#define OFFCC_CALLER_H

extern __thread void *shim_caller __attribute__((tls_model("initial-exec")));

static inline void shim_restore_caller(void **outer) { shim_caller = *outer; }

// The first statement of an entry point. The note lasts until it returns.
#define SHIM_NOTE_CALLER()                                                                         \
  void *shim_outer_caller __attribute__((cleanup(shim_restore_caller))) = shim_caller;             \
  shim_caller = shim_outer_caller ?: __builtin_return_address(0)

void *shim_current_caller(void);

#endif
