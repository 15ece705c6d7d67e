// What clang's host code gets wrong: run-time strides, deferred firstprivate variables,
// the addresses of indirect functions, and many pointer members. Each line counts wrong values.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { A = 5, B = 6, C = 7, ALL = A * B * C };
static int cube[A][B][C], *const flat = &cube[0][0][0];
static volatile int one = 1, two = 2, three = 3, never;

// Counts the elements that arrived though unwanted, or did not though wanted, and clears them all.
#define EXPECT(wanted)                                                                   \
  for (int n = 0; n < ALL; n++) {                                                        \
    int i = n / (B * C), j = n / C % B, k = n % C;                                       \
    wrong += flat[n] != ((wanted) ? n + 1 : 0), flat[n] = 0, (void)(i + j + k);          \
  }
#define UPDATE(...) PRAGMA_LIST(omp target update __VA_ARGS__)
#define PRAGMA_LIST(...) _Pragma(#__VA_ARGS__)

static int among(int x, int lower, int length, int stride) { return x >= lower && (x - lower) % stride == 0 && (x - lower) / stride < length; }

static __attribute__((noinline)) void update_later(int *gate, int stride) {
#pragma omp target update from(cube[1 : 2 : stride][0 : 3 : 2][1 : 2 : 3]) nowait depend(in : gate[0])
}

static __attribute__((noinline)) void scribble(void) {
  volatile char bytes[4096];
  for (int i = 0; i < 4096; i++) bytes[i] = 0x55;
}

// Holds back the tasks that depend on the gate, until it is set.
static void hold(int *gate) {
#pragma omp target nowait depend(out : gate[0]) if (target : never)
  while (!__atomic_load_n(gate, __ATOMIC_ACQUIRE)) {}
}

static void release(int *gate) {
  scribble();
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
#pragma omp taskwait
}

static int strides(void) {
  int wrong = 0, rows = B, columns = C, gate = 0;
  int(*variable)[rows][columns] = cube;
  struct planes { char tag; int plane[B][C]; } *none = NULL;
  struct { int count, *data, (*planes)[B][C]; } view = {ALL, flat, cube};
#pragma omp target enter data map(alloc : cube)
#pragma omp target
  for (int n = 0; n < ALL; n++) cube[n / (B * C)][n / C % B][n % C] = n + 1;

#pragma omp target update from(flat[two : 9 : three])
  EXPECT(among(n, 2, 9, 3))
#pragma omp target update from(view.data[1 : three : two > 1 ? 5 : 1], flat[100 : 2])
  EXPECT(among(n, 1, 3, 5) || among(n, 100, 2, 1))
#pragma omp target update from(cube[one : two : two])
  EXPECT(among(i, 1, 2, 2))
#pragma omp target update from(cube[0 : two][one : three][two : two])
  EXPECT(i < 2 && among(j, 1, 3, 1) && among(k, 2, 2, 1))
#pragma omp target update from(cube[3][0 : two : three][1 : : 4])
  EXPECT(i == 3 && among(j, 0, 2, 3) && among(k, 1, 2, 4))
#pragma omp target update from(view.planes[0 : 3 : two][4][:])
  EXPECT(i % 2 == 0 && j == 4)
  UPDATE(from(present : variable[1 : 2 : three][one : 2 : two][0 : 4 : two]))
  EXPECT(among(i, 1, 2, 3) && among(j, 1, 2, 2) && k % 2 == 0)
#pragma omp target update from(variable[one : 2 : two])
  EXPECT(among(i, 1, 2, 2))
#pragma omp target update from(none->plane[0 : 2 : two][1]) if (none)
#pragma omp target update from(flat[0 : never : two])
  EXPECT(0)
  hold(&gate);
  update_later(&gate, 3);
  release(&gate);
  EXPECT(among(i, 1, 2, 3) && among(j, 0, 3, 2) && among(k, 1, 2, 3))
#pragma omp target update to(flat[0 : ALL / 2 : two])
#pragma omp target exit data map(from : cube)
  EXPECT(n % 2)
  return wrong;
}

struct box { int *content; };
#pragma omp declare mapper(struct box b) map(b, b.content[0 : 1])

static int mapped_strides(void) {
  int contents[6] = {0}, wrong = 0;
  struct box boxes[6];
  for (int i = 0; i < 6; i++) boxes[i].content = &contents[i];
#pragma omp target data map(to : boxes[0 : 6])
  {
#pragma omp target map(alloc : boxes[0 : 6])
    for (int i = 0; i < 6; i++) *boxes[i].content = 7;
#pragma omp target update from(boxes[1 : 2 : three])
  }
  for (int i = 0; i < 6; i++) wrong += contents[i] != (i % 3 == 1 ? 7 : 0);
  return wrong;
}

static __attribute__((noinline)) void launch_later(int *gate, int *results, int n) {
  int array[100], vla[n], grid[n][3];
  struct { char tag; double value; } record;
  _Alignas(64) __int128 wide;
  for (int i = 0; i < 4; i++) {
    array[50] = i, vla[n - 1] = 10 * i, grid[n - 1][2] = 100 * i, record.value = 1000 * i, wide = 10000 * i;
#pragma omp target nowait depend(in : gate[0]) firstprivate(array, vla, grid, record) map(from : results[i : 1])
    results[i] = omp_is_initial_device() + array[50] + vla[n - 1] + grid[n - 1][2] + record.value + wide;
#pragma omp target nowait depend(in : gate[0]) firstprivate(array, vla, grid, record) map(from : results[i + 4 : 1]) if (target : never)
    results[i + 4] = array[50] + vla[n - 1] + grid[n - 1][2] + record.value + wide;
  }
#pragma omp target depend(in : n) firstprivate(vla) map(from : results[8 : 1])
  results[8] = vla[n - 1];
}

static int deferred_variables(void) {
  int gate = 0, results[9], wrong = 0;
  hold(&gate);
  launch_later(&gate, results, 300 * one);
  release(&gate);
  for (int i = 0; i < 8; i++) wrong += results[i] != i % 4 * 11111;
  return wrong + (results[8] != 30);
}

typedef int operation(int);
static int negate(int v) { return omp_is_initial_device() ? 0 : -v; }
int twice(int v) { return 2 * v; }
static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }
#pragma omp declare target to(negate, twice, descending) indirect
#pragma omp begin declare target
operation *const resident[] = {twice, negate};
#pragma omp end declare target

static int indirect_addresses(void) {
  operation *captured = negate, *mapped[] = {negate, twice}, *returned;
  int wrong = 0, index = one;
#pragma omp target map(wrong) map(from : returned)
  {
    operation *local[] = {twice, negate};
    int (*order)(const void *, const void *) = descending, values[] = {1, 3, 2};
    wrong += (captured != negate) + (captured != mapped[0]) + (mapped[1] != twice) + (resident[index] != captured) + (local[index] != mapped[0]);
    wrong += (captured == twice) + (captured(4) != -4) + (resident[index](5) != -5) + (local[index](6) != -6);
    qsort(values, 3, sizeof(int), order);
    wrong += values[0] != 3;
    returned = index ? twice : negate;
  }
  return wrong + (returned != twice || returned(4) != 8);
}

#define TWELVE(f) f(a), f(b), f(c), f(d), f(e), f(g), f(h), f(i), f(j), f(k), f(l), f(m)
#define DECLARE(name) *name
#define SECTION(name) s.name[0 : 1]
#define POINT(name) s.name = &values[count++]
#define WRITE(name) *s.name += !omp_is_initial_device()

static int many_members(void) {
  struct { int TWELVE(DECLARE); } s;
  int values[12] = {0}, count = 0;
  TWELVE(POINT);
#pragma omp target map(TWELVE(SECTION))
  TWELVE(WRITE);
  for (int i = 0; i < 12; i++) count -= values[i];
  return count;
}

int main(void) {
  printf("strides %d\n", strides());
  printf("strides with a mapper %d\n", mapped_strides());
  printf("deferred variables %d\n", deferred_variables());
  printf("indirect addresses %d\n", indirect_addresses());
  printf("many members %d\n", many_members());
}
