#include "caller.h"

__thread void *shim_caller __attribute__((tls_model("initial-exec")));

void *shim_current_caller(void) { return shim_caller; }
