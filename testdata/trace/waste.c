// Each line that should get advice says which. No other line may get any.
#include <omp.h>
#include <stdio.h>

enum { N = 4096, STEPS = 100 };
static double a[N], b[N], c[N], d[N], e[N], scratch[N], field[N], huge[STEPS * 64];

static void mapped_in_a_loop(void) {
  for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(tofrom : a) // advice: repeated-map a
    for (int i = 0; i < N; i++)
      a[i] += 1;
  }
}

static void mapped_once(void) {
#pragma omp target data map(tofrom : a)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for map(tofrom : a)
    for (int i = 0; i < N; i++)
      a[i] += 1;
  }
}

static void scratch_in_a_loop(void) {
  for (int step = 0; step < STEPS; step++) {
#pragma omp target map(alloc : scratch) // advice: repeated-map scratch
    scratch[0] = step;
  }
}

static void there_and_back(void) {
#pragma omp target enter data map(to : b)
#pragma omp target exit data map(from : b) // advice: round-trip b
}

static void back_and_there(void) {
#pragma omp target data map(alloc : c)
  for (int step = 0; step < 3; step++) {
#pragma omp target
    c[0] = step;
#pragma omp target update from(c)
#pragma omp target update to(c) // advice: round-trip c
  }
}

static void only_read(void) {
  static double table[1 << 18];
  double sum = 0;
#pragma omp target map(tofrom : table, sum) // advice: round-trip table
  sum = table[1];
}

static void allocated_in_a_loop(void) {
  for (int step = 0; step < STEPS; step++) {
    void *block = omp_target_alloc(1000 + step, 0); // advice: repeated-allocation (device memory)
    omp_target_free(block, 0);
  }
}

static void allocated_together(void) {
  void *blocks[STEPS];
  for (int i = 0; i < STEPS; i++)
    blocks[i] = omp_target_alloc(1000, 0);
  for (int i = 0; i < STEPS; i++)
    omp_target_free(blocks[i], 0);
}

// The host changes what it fetches, though not at first.
static void exchange_a_halo(void) {
#pragma omp target data map(to : field)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target
    field[1] += field[0] + 1;
#pragma omp target update from(field[0 : 64])
    field[0] += step > 20;
#pragma omp target update to(field[0 : 64])
  }
}

static void reduce_in_a_loop(void) {
  double coefficients[32] = {1};
#pragma omp target data map(to : a)
  for (int step = 0; step < STEPS; step++) {
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) firstprivate(coefficients)
    for (int i = 0; i < N; i++)
      sum += a[i] * coefficients[0];
  }
}

static void stream_in_chunks(void) {
  for (int first = 0; first < STEPS * 64; first += 64) {
#pragma omp target map(tofrom : huge[first : 64])
    huge[first] += 1;
  }
}

// A vendor's library changes data with no kernel that the runtime sees. So does this, on the CPU device.
static void hand_to_a_library(void) {
#pragma omp target data map(tofrom : d)
  *(double *)omp_get_mapped_ptr(d, 0) = 1;
}

static void restore_a_snapshot(void) {
#pragma omp target data map(to : e)
  for (int step = 0; step < STEPS; step++) {
#pragma omp target
    e[0] += 1;
#pragma omp target update from(e)
#pragma omp target
    e[1] = -1;
#pragma omp target update to(e)
  }
}

static void fetch_small_results(void) {
  for (int step = 0; step < 20; step++) {
    int counts[100];
#pragma omp target map(from : counts)
    counts[0] = step;
    huge[step] = counts[0];
  }
}

static void send_the_same_again(void) {
  static double input[N], changing[N];
#pragma omp target data map(alloc : input, changing)
  for (int step = 0; step < STEPS; step++) {
    changing[0] = step;
#pragma omp target update to(input, changing) // advice: repeated-copy input
#pragma omp target
    changing[1] = input[0];
  }
}

int main(void) {
  send_the_same_again();
  mapped_in_a_loop();
  mapped_once();
  scratch_in_a_loop();
  there_and_back();
  back_and_there();
  only_read();
  allocated_in_a_loop();
  allocated_together();
  exchange_a_halo();
  reduce_in_a_loop();
  stream_in_chunks();
  hand_to_a_library();
  restore_a_snapshot();
  fetch_small_results();
  printf("%g %g\n", a[0], d[0]);
}
