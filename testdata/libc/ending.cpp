// Statics, variants and exit. With an argument, a kernel ends the program.
#include <cstdio>
#include <cstdlib>
#include <omp.h>

#pragma omp declare target
struct Noisy {
  int n;
  Noisy(int n) : n(n) {}
  ~Noisy() {
    if (!omp_is_initial_device())
      printf("~%d ", n);
  }
};
template <int N> int once() {
  static Noisy noisy(N);
  return noisy.n;
}
int pair() {
  static Noisy both[2] = {4, 5};
  return both[0].n;
}
Noisy early(6);
Noisy global(once<1>() + 1);

int on_device() { return 1; }
#pragma omp declare variant(on_device) match(device = {kind(nohost)})
int chosen() { return 0; }
#pragma omp end declare target

int main(int argc, char **argv) {
  FILE *log = fopen("log", "w");
  fputs("buffered ", log);
  atexit([] { printf("handler "); });
#pragma omp target teams distribute parallel for num_teams(2)
  for (int i = 0; i < 100; i++)
    if (pair() + once<3>() < 0)
      once<9>();
#pragma omp target
  printf("variant %d ", chosen() + once<3>() - global.n);
  if (argc > 1 && argv[1][0] == 'n') {
#pragma omp target nowait
    fputs("deferred", log), exit(0);
#pragma omp taskwait
  } else if (argc > 1) {
#pragma omp target
    fputs("exit", log), exit(0);
  }
}
