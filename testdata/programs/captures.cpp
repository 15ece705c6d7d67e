// Locals that threads share through lambdas, views and function pointers.
#include <math.h>
#include <omp.h>
#include <stdio.h>

struct View {
  int size, *data;
  View(int *data, int size) : size(size), data(data) {}
  int &operator[](int i) const { return data[i]; }
};
static View view_of(int *data, int size) { return View(data, size); }
template <class F> static void with(int i, F f) { f(i); }
static void put(int *to, int value) { *to = value; }
static void put_twice(int *to, int value) { *to = 2 * value; }

enum { N = 8 };
// The team's private array is written by all its threads, and then read by one.
#define TEAM_SUM(name, ...)                                               \
  static int name(int pick) {                                             \
    int a[N] = {}, sum = 0;                                               \
    _Pragma("omp target teams num_teams(1) firstprivate(a) map(sum)")     \
    _Pragma("omp parallel") {                                             \
      _Pragma("omp for") for (int t = 0; t < N; t++) { __VA_ARGS__; }     \
      _Pragma("omp master") for (int i = 0; i < N; i++) sum += a[i];      \
    }                                                                     \
    return sum;                                                           \
  }
TEAM_SUM(direct, a[t] = t)
TEAM_SUM(lambda, with(t, [&](int i) { a[i] = i; }))
TEAM_SUM(view, View v(a, N); v[t] = t)
TEAM_SUM(copied_view, View v = view_of(a, N), w = v; with(t, [=](int i) { w[i] = i; }))
TEAM_SUM(table, int *rows[2] = {a, a + N / 2}; rows[t / 4][t % 4] = t)
TEAM_SUM(library, frexp(ldexp(0.5, t), a + t))
TEAM_SUM(indirect, (pick ? put_twice : put)(a + t, t))

static int published() {
  int sum = 0, *seen[N];
#pragma omp target parallel num_threads(N) map(sum, seen)
  {
    int t = omp_get_thread_num(), mine = t;
    with(t, [&](int i) { seen[i] = &mine; });
#pragma omp barrier
    if (t == 0)
      for (int i = 0; i < N; i++)
        sum += *seen[i];
#pragma omp barrier
  }
  return sum;
}

static int counted() {
  int sum = 0;
#pragma omp target parallel num_threads(N) reduction(+ : sum)
  {
    int mine = 0;
    with(omp_get_thread_num(), [&](int i) { __atomic_fetch_add(&mine, i, __ATOMIC_RELAXED); });
    sum += mine;
  }
  return sum;
}

int main(int argc, char **) {
  printf("direct %d\n", direct(0));
  printf("lambda %d\n", lambda(0));
  printf("view %d\n", view(0));
  printf("copied view %d\n", copied_view(0));
  printf("table %d\n", table(0));
  printf("library %d\n", library(0));
  printf("indirect %d\n", indirect(argc));
  printf("counted %d\n", counted());
  printf("published %d\n", published());
}
