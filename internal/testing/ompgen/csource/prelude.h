// What random programs share. It is C and C++, and includes nothing that takes long to compile.
#include <omp.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef float f32;
typedef double f64;

#ifdef __cplusplus
extern "C" {
#endif
int printf(const char *, ...);
int fflush(void *);
int atoi(const char *);
#ifdef __cplusplus
}
#endif

#define NOINLINE __attribute__((noinline))
#define HELPER static __attribute__((unused))
#define FOLD(x) ((u32)(x) ^ (u32)((x) >> 32))

typedef union { void *p; u64 n; } Address;

HELPER NOINLINE void put_address(Address *a, void *p) { a->p = p; }
HELPER NOINLINE void *get_address(Address *a) { return a->p; }
HELPER void set_lock(omp_lock_t *l) { omp_set_lock(l); }
HELPER void unset_lock(omp_lock_t *l) { omp_unset_lock(l); }
HELPER void set_nest_lock(omp_nest_lock_t *l) { omp_set_nest_lock(l), omp_set_nest_lock(l); }
HELPER void unset_nest_lock(omp_nest_lock_t *l) { omp_unset_nest_lock(l), omp_unset_nest_lock(l); }

#ifdef __cplusplus
template <class L, void Set(L *), void Unset(L *)> struct Guard {
  L *l;
  Guard(L *l) : l(l) { Set(l); }
  ~Guard() { Unset(l); }
};
template <class F, class... A> auto invoke(F f, A... a) { return f(a...); }
#endif

HELPER NOINLINE void show(int id, const void *bytes, int size) {
  u32 hash = 2166136261u;
  for (int i = 0; i < size; i++) hash = (hash ^ ((const u8 *)bytes)[i]) * 16777619u;
  printf("v%d %08x\n", id, hash);
}
