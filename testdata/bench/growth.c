// The memory that a process gains for each of launch.c's regions, present and fresh.
// Go frees nothing until its heap is 4 MB, so any allocation for a region shows as a byte or more.
// Threads that Go starts meanwhile add about a tenth of that.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int a[16], b[16], c[16];

static void regions(int count) {
  for (int present = 0; present < 2; present++)
#pragma omp target data map(a, b, c) if (present)
    for (int i = 0; i < count / 2; i++) {
#pragma omp target map(tofrom : a, b, c)
      a[0] += b[0] + c[0] + !omp_is_initial_device();
    }
}

static double resident_bytes(void) {
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  char line[256];
  double kilobytes = 0;
  while (file && fgets(line, sizeof line, file))
    sscanf(line, "Anonymous: %lf", &kilobytes);
  if (kilobytes == 0)
    exit(2);
  fclose(file);
  return kilobytes * 1024;
}

int main(int argc, char **argv) {
  enum { WARM_UP = 100 };
  int count = argc > 1 ? atoi(argv[1]) : 1000000;
  regions(WARM_UP);
  double before = resident_bytes();
  regions(count);
  printf("bytes %.2f\n", (resident_bytes() - before) / count);
  return a[0] != WARM_UP + count;
}
