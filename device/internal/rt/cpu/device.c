// The CPU device runs its regions on libomp. These routines take the place of
// libomp's, which answer as the host.
#include <offcc_device_routines.h>

#include <offcc_destructors.h>
