// Lambdas that hold `this`, or a copy of their object, and constants that a region maps.
#include <cstdio>
#include <omp.h>

static int on_device = 1;

template <class F> int evaluate(F f) {
  int result, here;
#pragma omp target map(from : result, here)
  result = f(), here = !omp_is_initial_device();
  on_device &= here;
  return result;
}

// Its region has a `this` of its own.
struct Launcher {
  int each = 1000;
  template <class F> int run(F f) {
    int sum = 0;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(2) reduction(+ : sum) firstprivate(f)
    for (int i = 0; i < 2; i++)
      sum += f() + each;
    return sum;
  }
};

struct Pair {
  int a = 6, b = 7;

  void mapped() {
#pragma omp target data map(this[ : 1])
    {
      a = 100;
      printf("by pointer %d %d\n", evaluate([this] { return a + b; }), Launcher().run([this] { return a; }));
      printf("by copy %d %d\n", evaluate([*this] { return a + b; }), Launcher().run([*this] { return a; }));
    }
  }

  void beside_members() {
    int part, deferred;
    auto second = [this] { return b; };
    auto copied = [*this] { return a + b; };
#pragma omp target map(from : part)
    part = second() + b;
    b = 20;
#pragma omp target map(from : deferred) map(this[ : 1]) nowait
    deferred = second() + copied() + [this] { return a; }();
#pragma omp taskwait
    printf("beside members %d %d\n", part, deferred);
  }
};

struct Empty {
  int run(long n) {
    return evaluate([*this, n] { return n; });
  }
};

const int count = 3;
const int table[count] = {1, 20, 300};

int main() {
  Pair().mapped();
  Pair().beside_members();
  int sum = 0;
#pragma omp target data map(table)
#pragma omp target defaultmap(tofrom : scalar) map(always, tofrom : table)
  for (int i = 0; i < count; i++)
    sum += table[i];
  printf("empty %d, constants %d, on device %d\n", Empty().run(3), sum, on_device);
}
