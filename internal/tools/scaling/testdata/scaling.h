#include <omp.h>
#include <stdio.h>

// Gives 1 if its loop, which is like no other's, gave the right result on the device.
#define KERNEL(n)                                                                                  \
  int kernel##n(void) {                                                                            \
    int a[64];                                                                                     \
    _Pragma("omp target teams distribute parallel for map(from : a)")                              \
    for (int i = 0; i < 64; i++)                                                                   \
      a[i] = omp_is_initial_device() ? -1 : i * (n + 3);                                           \
    return a[63] == 63 * (n + 3);                                                                  \
  }

// Prints the number of right results, and the peak memory in KiB.
static inline void report(int right) {
  char line[256];
  long peak = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    sscanf(line, "VmHWM: %ld", &peak);
  printf("%d %ld\n", right, peak);
}
