// What OpenMP promises of static schedules. Each check counts the iterations that break a promise.
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
enum { MOST = 100, LOOPS = 4 };
static int owner[LOOPS][MOST], runs[LOOPS][MOST];

#define NOTE(loop, i, who) (owner[loop][i] = (who), runs[loop][i]++)
#define THREAD omp_get_thread_num()
#define TEAM omp_get_team_num()

// Each iteration ran once, on the owner that a chunk gives it, or else within one block for each owner.
// The first `alike` loops agree.
static int broken(int loops, int alike, int n, long chunk, int owners) {
  int count = 0;
  for (int loop = 0; loop < loops; loop++)
    for (int i = 0; i < MOST; i++) {
      int *own = owner[loop];
      count += runs[loop][i] != (i < n);
      if (i < n)
        count += (chunk ? own[i] != i / chunk % owners : i && own[i] < own[i - 1]) || (loop < alike && own[i] != owner[0][i]);
    }
  memset(runs, 0, sizeof runs);
  return count;
}

#define THREAD_LOOPS(name, ...)                                                                    \
  static int name(int n, int threads, long chunk) {                                                \
    int last[2] = {0}, final = -1;                                                                 \
    PRAGMA(omp target parallel num_threads(threads) map(owner, runs, last, final)) {               \
      PRAGMA(omp for schedule(static __VA_ARGS__) lastprivate(final) nowait)                       \
      for (int i = 0; i < n; i++)                                                                  \
        NOTE(0, i, THREAD), final = i;                                                             \
      PRAGMA(omp for schedule(static __VA_ARGS__) ordered nowait)                                  \
      for (int i = 0; i < n; i++) {                                                                \
        PRAGMA(omp ordered)                                                                        \
        NOTE(1, i, THREAD), last[1] += last[0]++ != i;                                             \
      }                                                                                            \
      PRAGMA(omp for schedule(monotonic : static __VA_ARGS__) nowait)                              \
      for (unsigned i = UINT_MAX; i > UINT_MAX - 3u * n; i -= 3)                                   \
        NOTE(2, (UINT_MAX - i) / 3, THREAD);                                                       \
      PRAGMA(omp for schedule(static __VA_ARGS__) nowait)                                          \
      for (long i = -(1L << 40); i < -(1L << 40) + n; i++)                                         \
        NOTE(3, i + (1L << 40), THREAD);                                                           \
    }                                                                                              \
    return broken(4, 4, n, chunk, threads) + last[1] + (n && final != n - 1);                      \
  }
THREAD_LOOPS(blocks)
THREAD_LOOPS(chunks, , chunk)

static int others(int n, int threads, long chunk) {
  int sum = 0;
#pragma omp target parallel num_threads(threads) map(owner, runs)
  {
    omp_set_schedule(omp_sched_static, chunk);
#pragma omp for schedule(runtime) nowait
    for (unsigned long i = 0; i < n; i++)
      NOTE(0, i, THREAD);
#pragma omp for schedule(runtime) ordered
    for (int i = 0; i < n; i++)
      NOTE(1, i, THREAD);
  }
#pragma omp target parallel for simd schedule(simd : static, chunk + 1) reduction(+ : sum) num_threads(threads)
  for (int i = 0; i < n; i++)
    sum += i + 1;
  return broken(2, 2, n, chunk, threads) + (sum != n * (n + 1) / 2);
}

static int combined(int n, int threads, long chunk) {
  int count = 0, seen = 0, final = -1, teams = 1;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(threads) schedule(static) map(owner, runs)
  for (int i = 0; i < n; i++)
    NOTE(0, i, THREAD);
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(threads) dist_schedule(static) map(owner, runs)
  for (int i = 0; i < n; i++)
    NOTE(1, i, TEAM);
  // A thread's own variable shows its chunks too.
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(threads) schedule(static) firstprivate(seen) map(owner, runs)
  for (int i = 0; i < n; i++)
    NOTE(2, i, i - seen++);
  count += broken(3, 1, n, 0, 0);
  for (int i = 0, changes = 0; i < n; i++)
    count += (changes += !i || owner[2][i] != owner[2][i - 1]) > threads;

#pragma omp target teams num_teams(3) thread_limit(threads) map(owner, runs)
  {
#pragma omp distribute dist_schedule(static)
    for (int i = 0; i < n; i++)
      NOTE(0, i, 0), owner[2][i] = i;
#pragma omp distribute parallel for dist_schedule(static)
    for (int i = 0; i < n; i++)
      NOTE(1, i, runs[0][i] == 1 && owner[2][i] == i ? 0 : -i - 1);
  }
  count += broken(2, 2, n, 0, 0);

#pragma omp target teams distribute parallel for num_teams(3) thread_limit(threads) dist_schedule(static, chunk + 1) schedule(static, 2) \
    lastprivate(final) map(owner, runs, teams, final)
  for (long i = n; i > 0; i--) {
    NOTE(0, n - i, TEAM), final = i;
    if (i == 1)
      teams = omp_get_num_teams();
  }
  return count + broken(1, 1, n, chunk + 1, teams) + (n && final != 1);
}

int main(void) {
  static const struct {
    int n, threads;
    long chunk;
  } shapes[] = {{10, 4, 3}, {0, 3, 1}, {2, 5, 1}, {100, 7, 1}, {37, 3, 1 << 24}};
  for (int s = 0; s < 5; s++) {
    int n = shapes[s].n, threads = shapes[s].threads;
    long chunk = shapes[s].chunk, small = chunk < MOST ? chunk : MOST;
    printf("%d on %d: %d %d %d %d %d\n", n, threads, blocks(n, threads, 0), chunks(n, threads, chunk), others(n, threads, 0),
           others(n, threads, small), combined(n, threads, small));
  }
  int on_device = 0;
#pragma omp target map(from : on_device)
  on_device = !omp_is_initial_device();
  printf("on device %d\n", on_device);
}
