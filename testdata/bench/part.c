// One of many objects of a program. Each is built with its own -DPART=NUMBER, and
// number 0 has main, which wants -DPARTS=COUNT.
#include <math.h>
#include <omp.h>

enum { N = 256 };
extern int right;

__attribute__((constructor)) static void run(void) {
  double x[N], sum = 0;
#pragma omp target teams distribute parallel for map(from : x)
  for (int i = 0; i < N; i++)
    x[i] = omp_is_initial_device() ? 0 : sqrt((double)i * i) + PART;
#pragma omp target teams distribute parallel for map(to : x) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += x[i];
  right += sum == N * (N - 1) / 2 + N * PART;
}

#if PART == 0
int right;
int main(void) { return right != PARTS; }
#endif
