// Every allocation, copy and launch here is known exactly; trace_test.go lists them by line.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000 };
static float x[N], y[N];
double weights[100];
#pragma omp declare target to(weights)

int main(int argc, char **argv) {
  int on_device = 0, host = omp_get_initial_device();
  for (int i = 0; i < N; i++)
    x[i] = i;
#pragma omp target enter data map(to : x) map(alloc : y)
  for (int step = 0; step < 3; step++) {
    weights[0] = step;
#pragma omp target update to(weights)
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
      y[i] = x[i] * weights[0];
  }
#pragma omp target update from(y[0 : 10])
#pragma omp target map(from : on_device)
  on_device = !omp_is_initial_device();
#pragma omp target exit data map(release : x) map(from : y)

  char *block = omp_target_alloc(512, 0);
  omp_target_memcpy(block, x, 256, 0, 0, 0, host);
  omp_target_memcpy(block, block, 64, 256, 0, 0, 0);
  omp_target_memcpy(x, block, 32, 0, 256, host, 0);
  omp_target_free(block, 0);

  printf("y[7] = %g, on the device: %d\n", y[7], on_device);
  return argc > 1 ? atoi(argv[1]) : 0;
}
