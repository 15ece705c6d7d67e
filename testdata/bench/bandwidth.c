// GB/s of a triad and of a dot product, over arrays far larger than the caches: as
// target regions, or with -DON_HOST as the same loops in host OpenMP.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define PRAGMA(text) _Pragma(#text)
#ifdef ON_HOST
#define LOOP(clauses) PRAGMA(omp parallel for clauses)
#else
#define LOOP(clauses) PRAGMA(omp target teams distribute parallel for clauses)
#endif

enum { N = 1 << 24, PASSES = 9 };

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static void report(const char *name, int arrays, double *seconds) {
  qsort(seconds, PASSES, sizeof *seconds, ascending);
  printf("%s %.2f\n", name, (double)arrays * N * sizeof(double) / seconds[PASSES / 2] / 1e9);
}

int main(void) {
  double *a = malloc(N * sizeof *a), *b = malloc(N * sizeof *b), *c = malloc(N * sizeof *c);
  double triad[PASSES], dot[PASSES];
  if (!a || !b || !c)
    return 2;
#ifndef ON_HOST
#pragma omp target enter data map(alloc : a[:N], b[:N], c[:N])
#endif
  LOOP()
  for (int i = 0; i < N; i++)
    a[i] = 0, b[i] = 1 + i % 2, c[i] = 3;
  for (int pass = 0; pass < PASSES; pass++) {
    double scale = pass, sum = 0, start = omp_get_wtime();
    LOOP()
    for (int i = 0; i < N; i++)
      a[i] = b[i] + scale * c[i];
    double middle = omp_get_wtime();
    LOOP(reduction(+ : sum))
    for (int i = 0; i < N; i++)
      sum += a[i] * b[i];
    dot[pass] = omp_get_wtime() - middle;
    triad[pass] = middle - start;
    if (sum != N / 2 * (5 + 9 * scale))
      return 1;
  }
  report("triad", 3, triad);
  report("dot", 2, dot);
}
