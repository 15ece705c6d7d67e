// Sequential code around parallel regions happens once in each team, and every thread sees its results.
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 6, M = 150 };
static int a[N * M], starts[N + 1], out[N * M];

static void report(const char *name, int count) {
  unsigned hash = 0;
  for (int i = 0; i < count; i++)
    hash = hash * 31 + out[i], out[i] = 0;
  printf("%s %u\n", name, hash);
}

struct span {
  const int *data;
  long first, end, unused[6];
};

#pragma omp declare target
static int sum(struct span s) {
  int total = 0;
#pragma omp parallel for reduction(+ : total)
  for (long i = s.first; i < s.end; i++)
    total += s.data[i];
  return total;
}

static int halves(const int *data, int first, int end) {
  if (end - first < 50)
    return sum((struct span){data, first, end});
  int middle = (first + end) / 2, parts[2];
  parts[0] = halves(data, first, middle);
  parts[1] = halves(data, middle, end);
#pragma omp parallel for
  for (int i = 0; i < 2; i++)
    parts[i] += i;
  return parts[0] + parts[1];
}

static int twice(const int *data, int first, int end) { return 2 * sum((struct span){data, first, end}); }
static int ends(const int *data, int first, int end) { return data[first] - data[end]; }
static int cube(int x) { return x * x * x; }
#pragma omp end declare target

static void rows(void) {
#pragma omp target teams distribute num_teams(2) thread_limit(70) map(to : a, starts) map(out)
  for (int row = 0; row < N; row++) {
    int first = starts[row], end = starts[row + 1], best = -1, tile[M];
    if (first == end)
      continue;
    for (int i = 0; i < M; i++)
      tile[i] = row - i;
#pragma omp parallel for reduction(max : best)
    for (int i = first; i < end; i++)
      best = a[i] + tile[i % M] > best ? a[i] + tile[i % M] : best;
    out[row] += best;
    switch (best % 3) {
    case 0:
#pragma omp parallel for num_threads(5) if (row > 1)
      for (int i = 0; i < M; i++)
        tile[i] += best;
      break;
    case 1:
      tile[7] = end;
    }
    int i = 0;
    do
      out[row] += tile[i];
    while (++i < M && tile[i] != -100);
  }
  report("rows", N);
}

static void steps(void) {
#pragma omp target thread_limit(96) map(to : a) map(out)
  {
    int one[M], other[7000], *from = one, *to = other, moved, turns = 0, ticket;
    for (int i = 0; i < M; i++)
      one[i] = a[i];
    do {
      moved = 0;
#pragma omp parallel for reduction(| : moved)
      for (int i = 0; i < M; i++) {
        to[i] = (from[i] + from[M - 1 - i]) / 5;
        moved |= to[i] != from[i];
      }
      int *was = from;
      from = to, to = was;
#pragma omp atomic capture
      ticket = out[0]++;
      out[++turns] = from[ticket];
    } while (moved);
    int exponent, *heap = malloc(M * sizeof *heap);
    frexp(turns, &exponent);
#pragma omp critical
    {
#pragma omp parallel for
      for (int i = 0; i < M; i++)
        heap[i] = i * exponent;
    }
    out[20] = heap[M - 1];
    free(heap);
  }
  report("steps", 21);
}

static void calls(int which) {
  int total = 0, last = 0;
#pragma omp target teams distribute num_teams(3) thread_limit(64) reduction(+ : total) lastprivate(last) map(to : a) map(out, last)
  for (int row = 0; row < N; row++) {
    total += last = halves(a, row * M, row * M + M);
#pragma omp parallel for
    for (int i = 0; i < 3; i++)
      out[2 + row * 3 + i] = twice(a, row, row + i);
  }
  out[0] = total, out[1] = last;
#pragma omp target thread_limit(64) map(to : a) map(out)
  {
    int (*chosen[])(const int *, int, int) = {halves, ends, twice};
    for (int i = 0; i < 3; i++)
      out[20] += chosen[(i + which) % 3](a, i, 120);
  }
  // A region within a task keeps a main thread.
#pragma omp target map(out)
  {
    int *to = out;
#pragma omp task if (0)
#pragma omp parallel for
    for (int i = 21; i < 30; i++)
      to[i] = i;
  }
  report("calls", 30);
}

static void settings(void) {
#pragma omp target map(out)
  {
    omp_set_num_threads(3);
    omp_set_schedule(omp_sched_static, 2);
#pragma omp parallel for schedule(runtime)
    for (int i = 0; i < 12; i++)
      out[i] = omp_get_thread_num();
#pragma omp for
    for (int i = 12; i < 15; i++)
      out[i] += i + omp_get_level();
#pragma omp barrier
    out[15] = omp_get_max_threads();
  }
  report("settings", 16);
}

// These have no region. Their threads may share the iterations only where that can't show.
static void leagues(int n) {
  int total = 0, last = 0;
#pragma omp target teams loop reduction(+ : total) map(to : a) map(out)
  for (int i = 0; i < n; i++)
    total += out[i] = cube(a[i] % 10);
#pragma omp target teams loop num_teams(2) thread_limit(40) reduction(+ : total) map(to : a)
  for (int i = 0; i < n; i++)
    total += cube(a[i] % 3);
#pragma omp target teams distribute simd num_teams(2) lastprivate(last) map(out, last)
  for (int i = n - 1; i > 0; i -= 2)
    last = out[i] += i;
#pragma omp target teams distribute num_teams(1) map(out)
  for (int i = 1; i < n; i++)
    out[i] += out[i - 1] % 7;
#pragma omp target teams distribute simd num_teams(1) safelen(2) map(out)
  for (int i = 2; i < n; i++)
    out[i] += out[i - 2] % 5;
#pragma omp target teams distribute dist_schedule(static, 10) map(out)
  for (int i = 0; i < n; i++)
    out[i] += i % 10 ? out[i - 1] % 3 : 0;
#pragma omp target teams num_teams(1) reduction(+ : total) map(out)
  {
    total += 1000;
#pragma omp distribute simd
    for (int i = 0; i < n; i++)
      out[i]++;
  }
  out[0] += total, out[1] += last;
  report("leagues", n);
}

static void alone(int *to) {
#pragma omp for
  for (int i = 0; i < 8; i++)
    to[0] += i;
#pragma omp barrier
#pragma omp taskloop grainsize(2)
  for (int i = 1; i < 5; i++)
    to[i] = i + 10 * omp_get_num_threads() + 100 * omp_get_num_teams();
}

// Outside its regions a team is one thread, and inside any it keeps its number.
static void sequential(int zero) {
  int total = 0, last = 0;
  // The host's deferred work is none of a later kernel's business.
#pragma omp target nowait map(last)
  last = 5;
#pragma omp taskwait
#pragma omp target teams distribute num_teams(3) thread_limit(4) dist_schedule(static, 2) reduction(+ : total) lastprivate(last) map(out, last)
  for (int i = 0; i < 7; i++) {
    alone(&out[6 * i]);
#pragma omp parallel num_threads(3) reduction(+ : total)
    total += omp_get_team_num() + 1;
    last = out[6 * i + 5] = 1 + omp_get_team_num();
  }
#pragma omp target teams distribute parallel for num_teams(3) dist_schedule(static, 2) if (parallel : zero) map(out)
  for (long i = 42; i < 48; i++)
    out[i] = omp_get_team_num();
#pragma omp target teams num_teams(3) thread_limit(3) reduction(+ : total)
#pragma omp parallel if (zero)
#pragma omp for reduction(+ : total)
  for (int i = -2; i < 3; i++)
    total += i;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(1) schedule(static, 1) reduction(+ : total)
  for (int i = -4; i < 5; i++)
    total += i;
  out[48] = total, out[49] = last;
  report("sequential", 50);
}

int main(int argc, char **argv) {
  for (int i = 0; i < N * M; i++)
    a[i] = i * 37 % 101;
  for (int row = 0; row < N; row++)
    starts[row + 1] = starts[row] + (row == 2 ? 0 : 100 + row * 9);
  rows();
  steps();
  calls(argc);
  settings();
  leagues(N * M - argc);
  sequential(argc - 1);
  int on_device = 0;
#pragma omp target map(from : on_device)
  on_device = !omp_is_initial_device();
  printf("on device %d\n", on_device);
}
