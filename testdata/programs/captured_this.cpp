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
#pragma omp target data map(to : this[ : 1])
    {
#pragma omp target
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

// Its lambdas use members that its regions don't name.
struct Wide {
  long first = 1, b = 20, c = 300, *p, last = 4000;

  void unnamed() {
    long one, several, nested, deferred, data[2] = {50000, 0};
    p = data;
    auto ends = [this] { return first + last++; };
#pragma omp target map(from : one)
    one = ends() + b;
#pragma omp target map(from : several) map(p[ : 2])
    several = ends() + b + c + p[0], p[1] = 5;
#pragma omp parallel num_threads(1)
#pragma omp task shared(nested)
    [&] {
      auto inner = [this] { return first + last; };
      long result;
#pragma omp target map(from : result)
      result = inner() + c;
      nested = result;
    }();
#pragma omp target map(from : deferred) nowait
    deferred = ends() + b;
#pragma omp taskwait
    printf("unnamed %ld %ld %ld %ld, then %ld %ld %d\n", one, several, nested, deferred, last, data[1], p == data);
  }

  void partly_present() {
    long beside, chosen;
    auto middle = [this] { return b; };
#pragma omp target data map(to : first)
#pragma omp target map(from : beside)
    beside = middle() + b;
#pragma omp target map(from : chosen) map(to : c)
    chosen = middle() + b + c++;
    printf("partly present %ld %ld\n", beside, chosen);
  }
};

// Its lambdas and its regions have different parts of one object for their `this`.
struct First { long a = 1; };
struct Second {
  long b = 20, c = 300;
  auto reader() { return [this] { return b + c++; }; }
  template <class F> long run(F f) {
    long r;
#pragma omp target map(from : r)
    r = f() + b;
    return r;
  }
};
struct Both : First, Second {
  long d = 4000;
  long before() {
    long r;
    auto l = reader();
#pragma omp target map(from : r)
    r = l() + a;
    return r + c;
  }
  long after() {
    long r;
    auto l = reader();
#pragma omp target map(from : r)
    r = l() + d;
    return r + c;
  }
  long around() {
    long r;
    auto l = reader();
#pragma omp target map(from : r)
    r = l() + a + d;
    return r + c;
  }
  long whole() { return run([this] { return a + d;
  }); }
  long part() {
    long r;
    auto l = [this] { return d; };
#pragma omp target data map(d)
    {
#pragma omp target
      d = 5000;
#pragma omp target map(from : r)
      r = l() + d;
    }
    return r;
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
  Wide().unnamed();
  Wide().partly_present();
  printf("bases %ld %ld %ld %ld %ld\n", Both().before(), Both().after(), Both().around(), Both().whole(), Both().part());
  int sum = 0;
#pragma omp target data map(table)
#pragma omp target defaultmap(tofrom : scalar) map(always, tofrom : table)
  for (int i = 0; i < count; i++)
    sum += table[i];
  printf("empty %d, constants %d, on device %d\n", Empty().run(3), sum, on_device);
}
