// The CPU device runs its regions on libomp. These routines take the place of
// libomp's, which answer as the host.
#include <offcc_device_routines.h>

#include <offcc_destructors.h>

// An older runtime lacks it.
[[gnu::weak]] void __offcc_cpu_fail(const char *message);

void __offcc_fail(const char *message) {
  if (__offcc_cpu_fail)
    __offcc_cpu_fail(message);
  __builtin_trap();
}

// A virtual table has null for a function that the image leaves out.
[[gnu::always_inline]] void __offcc_check_slot(void *function) {
  if (!function)
    __offcc_fail("device code called a virtual function that is pure, or that only the host has");
}
