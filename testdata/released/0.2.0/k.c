#include <omp.h>

int base = 40;
#pragma omp declare target(base)

int answer(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 2; i++)
    sum += omp_is_initial_device() ? 0 : base / 2 + 1;
  return sum;
}
