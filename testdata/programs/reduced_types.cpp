// Reductions of every size, alignment and class type, on every construct that has them.
#include <complex>
#include <cstdint>
#include <cstdio>
#include <omp.h>

#pragma omp declare target
int live;
static void count(int change) {
#pragma omp atomic
  live += change;
}

// Points into itself, and counts its objects.
struct Self {
  long x[2] = {}, *p = x;
  Self() { count(1); }
  Self(const Self &) = delete;
  ~Self() { count(p == x ? -1 : 1000); }
  void operator+=(const Self &o) { p[0] += o.p[0], p[1] += o.p == o.x ? o.p[1] : 1000; }
};
// Has no pointer and no destructor, but knows where it is.
struct Placed {
  uintptr_t at = (uintptr_t)this;
  long n = 0;
  void operator+=(const Placed &o) { n += at == (uintptr_t)this && o.at == (uintptr_t)&o ? o.n : 1000; }
};
// Owns a block of the heap.
struct Owner {
  long *n = new long(0);
  Owner() {}
  Owner(const Owner &) = delete;
  ~Owner() { delete n; }
};
#pragma omp end declare target
struct alignas(64) Wide {
  char tag;
  float f[3];
};
struct Bytes {
  unsigned char b[7];
};
// Only its copies are checked, since the original comes from the host as bytes.
struct Tally {
  long n = 0;
  const Tally *self = this;
  ~Tally() {}
};
#pragma omp declare reduction(+ : Self, Placed : omp_out += omp_in)
#pragma omp declare reduction(+ : Owner : *omp_out.n += *omp_in.n)
#pragma omp declare reduction(+ : Tally : omp_out.n += omp_in.self == &omp_in ? omp_in.n : 1000)
#pragma omp declare reduction(+ : Wide : omp_out.f[2] += omp_in.f[2] + (uintptr_t)&omp_in % 64, omp_out.tag |= omp_in.tag) initializer(omp_priv = {})
#pragma omp declare reduction(+ : Bytes : omp_out.b[6] += omp_in.b[6], omp_out.b[0] ^= omp_in.b[0]) initializer(omp_priv = {})
#pragma omp declare reduction(+ : std::complex<float> : omp_out += omp_in)

static void plain() {
  short h[3] = {1, 2, 3};
  float f[3] = {};
  char c = 1;
  bool all = true, any = false;
  _Complex float z = 0;
  std::complex<float> w;
  __int128 big = 1;
  Wide wide = {};
  Bytes bytes = {};
  int on_device = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(70) reduction(+ : h, f, c, z, w, big, wide, bytes) \
    reduction(&& : all) reduction(|| : any) reduction(| : on_device)
  for (int i = 0; i < 301; i++) {
    h[i % 3] += i, f[i % 3] += 0.5f, c += i % 7 == 0, all = all && i < 400, any = any || i == 299;
    __imag__ z += 1, w += std::complex<float>(1, 2), big += (__int128)i << 64;
    wide.f[2] += 2, wide.tag |= 1 << i % 5, bytes.b[6] += i % 2, bytes.b[0] ^= i % 11;
    on_device |= !omp_is_initial_device();
  }
  printf("on device %d\n", on_device);
  printf("plain %d %d %d, %g %g %g, %d %d %d, %g %g %g, %ld %ld, %g %d, %d %d\n", h[0], h[1], h[2], f[0], f[1], f[2], c, all, any, __imag__ z,
         w.real(), w.imag(), (long)(big >> 64), (long)big, wide.f[2], wide.tag, bytes.b[6], bytes.b[0]);
}

static void classes() {
  long r[7];
#pragma omp target map(from : r)
  {
    {
      Self s, pair[2];
      Placed placed;
      Owner owner;
#pragma omp parallel num_threads(67) reduction(+ : s)
      {
        s.p[0]++, s.p[1] += 2;
#pragma omp for reduction(+ : placed) nowait
        for (int i = 0; i < 100; i++)
          placed.n += i;
#pragma omp for reduction(+ : pair)
        for (int i = 0; i < 100; i++)
          pair[i % 2].p[1] += i;
#pragma omp sections reduction(+ : owner)
        {
          *owner.n += 3;
#pragma omp section
          *owner.n += 4;
        }
      }
      r[0] = s.x[0], r[1] = s.x[1], r[2] = placed.n, r[3] = pair[0].x[1], r[4] = pair[1].x[1], r[5] = *owner.n;
    }
    r[6] = live;
  }
  printf("classes %ld %ld %ld %ld %ld %ld, live %ld\n", r[0], r[1], r[2], r[3], r[4], r[5], r[6]);

  Tally one, two[2], each, looped;
  int beside = 5;
#pragma omp target teams distribute parallel for num_teams(5) thread_limit(9) reduction(+ : one, two, beside)
  for (int i = 0; i < 100; i++)
    one.n += i, two[i % 2].n++, beside++;
#pragma omp target teams distribute num_teams(4) reduction(+ : each)
  for (int i = 0; i < 10; i++)
    each.n += i;
#pragma omp target teams loop num_teams(2) thread_limit(5) reduction(+ : looped)
  for (int i = 0; i < 20; i++)
    looped.n += i;
  printf("across teams %ld %ld %ld %d %ld %ld\n", one.n, two[0].n, two[1].n, beside, each.n, looped.n);
}

int main() {
  plain();
  classes();
}
