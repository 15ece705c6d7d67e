// Maps cells in a scattered order, runs a region on each while all are mapped, and unmaps them.
#include <scaling.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  long count = atol(argv[1]), *cells = calloc(2 * count, sizeof *cells);
  int right = 0;
  for (int phase = 0; phase < 3; phase++)
    for (long i = 0; i < count; i++) {
      long *cell = cells + 2 * (i * 7919 % count);
      if (phase == 0) {
#pragma omp target enter data map(to : cell[:1])
      } else if (phase == 1) {
#pragma omp target map(present, alloc : cell[:1])
        *cell += !omp_is_initial_device();
      } else {
#pragma omp target exit data map(from : cell[:1])
        right += *cell == 1;
      }
    }
  report(right);
}
