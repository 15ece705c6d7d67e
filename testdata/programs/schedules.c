// Every schedule runs each iteration once, on teams and regions of awkward sizes.
#include <omp.h>
#include <stdio.h>

enum { N = 211 };
static int hits[N];

static void report(const char *name, int last) {
  int wrong = 0;
  for (int i = 0; i < N; i++)
    wrong += hits[i] != 1, hits[i] = 0;
  printf("%s: wrong %d, last %d\n", name, wrong, last);
}

#define RUN(name, type, directive)                                                                 \
  do {                                                                                             \
    int last = -1;                                                                                 \
    _Pragma(#directive) for (type i = 0; i < N; i++) {                                             \
      hits[i] += !omp_is_initial_device();                                                         \
      last = 2 * i;                                                                                \
    }                                                                                              \
    report(name, last);                                                                            \
  } while (0)

// The bounds are not constants, so the kernel divides to find its indices.
static void collapsed(int rows, int columns, int teams, int threads) {
  int last = -1, sum = 0;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(last) map(last, hits) num_teams(teams) thread_limit(threads)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      last = row * columns + column;
      hits[last] += !omp_is_initial_device();
    }
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : sum) num_teams(teams) thread_limit(threads)
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++)
      sum += row * column;
  hits[N - 1] = 1;
  printf("%d in %d teams, ", sum, teams);
  report("collapsed", last);
}

int main(void) {
  collapsed(14, 15, 1, 64);
  collapsed(14, 15, 3, 24);
  collapsed(30, 7, 9, 5);
  collapsed(210, 1, 7, 64);
  RUN("combined", int, omp target teams distribute parallel for lastprivate(last) map(last, hits) thread_limit(24));
  RUN("chunks", unsigned, omp target teams distribute parallel for lastprivate(last) map(last, hits) num_teams(3) dist_schedule(static, 50) schedule(static, 7) num_threads(5));
  RUN("huge chunk", long, omp target parallel for lastprivate(last) map(last, hits) schedule(static, 2000000000));
  RUN("dynamic", int, omp target teams distribute parallel for lastprivate(last) map(last, hits) num_teams(2) schedule(dynamic, 3));
  RUN("guided", unsigned long, omp target parallel for lastprivate(last) map(last, hits) schedule(guided) num_threads(9));
  RUN("distribute", int, omp target teams distribute lastprivate(last) map(last, hits) num_teams(4));

  int order[40], count = 0, owner[12];
#pragma omp target map(from : order, owner) map(count)
  {
    omp_set_schedule(omp_sched_static, 2);
#pragma omp parallel num_threads(3)
    {
#pragma omp for ordered schedule(dynamic, 2) nowait
      for (int i = 0; i < 40; i++) {
#pragma omp ordered
        order[count++] = i;
      }
#pragma omp for schedule(runtime)
      for (int i = 0; i < 12; i++)
        owner[i] = omp_get_thread_num();
    }
  }
  int wrong = 0;
  for (int i = 0; i < 40; i++)
    wrong += order[i] != i;
  printf("ordered: wrong %d of %d\nruntime:", wrong, count);
  for (int i = 0; i < 12; i++)
    printf(" %d", owner[i]);
  printf("\n");
}
