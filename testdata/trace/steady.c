// steady LAUNCHES MICROSECONDS runs kernels that each take that long by the device's
// clock, and prints the host's time for one. Each launch makes six events.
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

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  int launches = atoi(argv[1]), on_device = launch(0);
  double seconds = atof(argv[2]) * 1e-6, start = omp_get_wtime();
  for (int i = 1; i < launches; i++)
    on_device = launch(seconds);
  printf("%.3f us per launch\n", (omp_get_wtime() - start) * 1e6 / (launches - 1));
  return on_device != launches;
}
