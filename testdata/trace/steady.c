// steady LAUNCHES MICROSECONDS runs kernels that each take that long by the device's
// clock, and prints the host's mean and median times for one. Each makes six events.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int launch(double seconds) {
  static int data[1024];
#pragma omp target map(tofrom : data)
  {
    data[0] += !omp_is_initial_device();
    if (seconds > 0)
      for (double end = omp_get_wtime() + seconds; omp_get_wtime() < end;)
        ;
  }
  return data[0];
}

static int ascending(const void *a, const void *b) { return (*(float *)a > *(float *)b) - (*(float *)a < *(float *)b); }

int main(int argc, char **argv) {
  if (argc != 3 || atoi(argv[1]) < 2)
    return 2;
  // The first launch starts the runtime, and is not timed.
  int timed = atoi(argv[1]) - 1, on_device = launch(0);
  float *times = calloc(timed, sizeof *times);
  double seconds = atof(argv[2]) * 1e-6, start = omp_get_wtime(), last = start;
  for (int i = 0; i < timed; i++) {
    on_device = launch(seconds);
    double now = omp_get_wtime();
    times[i] = now - last, last = now;
  }
  qsort(times, timed, sizeof *times, ascending);
  printf("%.3f us per launch, median %.3f\n", (last - start) * 1e6 / timed, times[timed / 2] * 1e6);
  return on_device != timed + 1;
}
