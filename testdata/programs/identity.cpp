// Each region runs its own kernel, however clang numbers the lambdas and unnamed types in its name.
// PLAIN leaves out what needs amended text.
#include <omp.h>
#include <stdio.h>

template <class F> int run(F f) {
  int r = 0;
#pragma omp target firstprivate(f) map(r)
  r = omp_is_initial_device() ? -1 : f();
  return r;
}

template <class T> int size_of(T v) {
  int r = 0;
#pragma omp target map(r) map(to : v)
  r = (int)(v.x * 2);
  return r;
}

template <class F, class G> struct Policy {
  F f;
  G g;
  int execute() const {
    int sum = 0;
    const Policy self = *this;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(self) num_teams(1) thread_limit(4)
    for (int i = 0; i < 4; i++) sum += 10 * self.f(i) + self.g(i);
    return sum;
  }
};
template <class F, class G> int parallel_for(F f, G g) { return Policy<F, G>{f, g}.execute(); }

static auto one = [] { return 1; };
static auto two = [] { return 2; };
#ifndef PLAIN
namespace { auto three = [] { return 3; }; }
namespace { auto four = [] { return 4; }; }
namespace n { auto five = [] { return 5; }; }
namespace n { int (*host_only)() = [] { return 60; }; }
namespace n { const auto six = [] { return 6; }; }
struct { int x; } integer = {7};
struct { float x; } real = {4.0f};
#endif

int first(int v = run([] { return 1; })) { return v; }
int second(int v = run([] { return 2; })) { return v; }
struct Members { int a = run([] { return 3; }), b = run([] { return 4; }); };

static void in_function(bool choice) {
  int c;
#pragma omp target map(from : c)
  c = [] { return 1; }();
  int r = choice ? run([] { return 0; }) : run([] { return 2; });
  auto late = [] { return 3; };
  auto early = [] { return 4; };
  int e = run(early);
  struct Local { int operator()() const { return run_inner(); } static int run_inner() { return 5; } };
  printf("in a function %d %d %d %d %d\n", c, r, run(late), e, run(Local()));
}

static int alternative() {
#ifdef __NVPTX__
  return run([] { return 1 + 2; });
#else
  return run([] { return 2 + 1; });
#endif
}

template <int N> void conditional() {
#if defined(__AMDGCN__) || defined(__NVPTX__)
  (void)[] { return 0; };
#endif
#ifdef __AMDGCN__
  run([] { return 0; });
#endif
  int a = run([] { return N; });
#ifndef __NVPTX__
  (void)[] { return 0; };
  (void)[] { return 0; };
#endif
  int b = run([] { return N + 1; });
  if (N == 0) run([] { return 0; });
  printf("conditional %d %d %d\n", a, b, alternative());
}

static void generic() {
  auto twice = [](auto x) {
    decltype(x) r = 0;
#pragma omp target map(r)
    r = x + x;
    return [=] {
      decltype(x) s = 0;
#pragma omp target map(s)
      s = r + 1;
      return s;
    }();
  };
  auto apply = [](auto x) { return run([=] { return (int)sizeof x; }); };
  printf("generic %g %d %d %d\n", twice(0.25), twice(2), apply('c'), apply(2.0));
}

struct Root {};
struct Base : virtual Root {
  int value = 0;
  Base(int v);
};
Base::Base(int v) {
#pragma omp target map(v)
  v++;
  value = v;
}
struct Derived : Base { Derived() : Base(1) {} };

#ifndef PLAIN
#define EITHER(condition, r) if (condition) { _Pragma("omp target map(r)") r = 1; } else { _Pragma("omp target map(r)") r = 2; }
template <class T> int on_one_line() {
  int r = 0;
  EITHER(sizeof(T) == 1, r)
  return r;
}
#endif

#ifndef PLAIN
// The directive is amended in the device's text and the twin's too.
template <class T> struct Grid {
  T cells[2][4];
  void fetch(int stride) {
#pragma omp target data map(to : cells)
    {
#pragma omp target
      for (int i = 0; i < 8; i++) cells[i / 4][i % 4] = 1;
      [&] {
#pragma omp target update from(cells[0 : 2][1 : 2 : stride])
      }();
    }
  }
};
#endif

struct Counted {
  int value;
  explicit Counted(int v) : value(v) {}
  Counted(const Counted &other) : value(other.value) {}
  ~Counted() { value = -1; }
};

static void deferred() {
  int results[3], gate = 0, *open = &gate;
#pragma omp target nowait depend(out : gate) if (target : gate)
  while (!__atomic_load_n(open, __ATOMIC_ACQUIRE)) {}
  for (int i = 0; i < 3; i++) {
    Counted object(i);
    int hundreds = 100 * i;
    auto lambda = [tens = 10 * i, &hundreds] { return tens + hundreds; };
#pragma omp target nowait depend(in : gate) firstprivate(object, lambda) map(from : results[i : 1])
    results[i] = object.value + lambda();
  }
  __atomic_store_n(open, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
  printf("deferred %d %d %d\n", results[0], results[1], results[2]);
}

int main(int argc, char **) {
  int b = run(two), a = run(one);
  printf("outside %d %d\n", a, b);
#ifndef PLAIN
  int f = run(four), s = run(n::six), r = size_of(real);
  printf("namespaces %d %d %d %d %d\n", run(three), f, run(n::five), s, n::host_only());
  printf("unnamed %d %d\n", size_of(integer), r);
  printf("one line %d %d\n", on_one_line<char>(), on_one_line<int>());
#endif
  int later = second();
  printf("initialisers %d %d %d %d\n", first(), later, Members().a, Members().b);
  in_function(argc > 5);
  conditional<1>();
  generic();
  auto ones = [](int) { return 1; };
  auto index = [](int i) { return i; };
  int swapped = parallel_for(index, ones);
  printf("policies %d %d\n", parallel_for(ones, index), swapped);
  printf("virtual base %d %d\n", Base(0).value, Derived().value);
  deferred();
#ifndef PLAIN
  Grid<short> grid = {};
  grid.fetch(argc + 1);
  printf("strided %d %d %d %d\n", grid.cells[1][0], grid.cells[1][1], grid.cells[1][2], grid.cells[1][3]);
#endif
}
