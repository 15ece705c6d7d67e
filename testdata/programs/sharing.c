// Variables that are private to a target region, and shared by its teams and threads.
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>

#define TWO_ON_A_LINE(first, second)                                                               \
  _Pragma("omp target map(r)") _Pragma("omp parallel num_threads(4) firstprivate(s)") first        \
  _Pragma("omp target parallel num_threads(4) map(r)") second
#define ADD_THEN_READ(slot)                                                                        \
  {                                                                                                \
    _Pragma("omp critical") s += 1;                                                                \
    _Pragma("omp barrier") _Pragma("omp master") r[slot] = s;                                      \
  }

static void bump(int *p) {
#pragma omp atomic
  ++*p;
}

int main(void) {
  int s = 0, own = 3, r[8], list[200], *next = list, tickets = 0, array[3] = {5, 6, 7};
  float f = 0.5f;
  bool flag = false;
  char c = 1;

#pragma omp target parallel num_threads(4) map(from : r) firstprivate(own) if (parallel : own)
  {
#pragma omp for reduction(+ : s)
    for (int i = 0; i < 10; i++) s += i;
    own += omp_get_thread_num();
#pragma omp single
    f *= 8, flag = true;
#pragma omp critical
    c += 2;
#pragma omp barrier
    if (omp_get_thread_num() == 3) r[0] = s, r[1] = own, r[2] = f, r[3] = flag, r[4] = c, r[5] = !omp_is_initial_device();
  }
  printf("parallel %d %d %d %d %d, on device %d, host %d %d\n", r[0], r[1], r[2], r[3], r[4], r[5], s, c);

  for (int i = 0; i < 200; i++) list[i] = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(8) map(list, tickets)
  for (int i = 0; i < 100; i++) {
    int mine;
#pragma omp atomic capture
    mine = s++;
#pragma omp atomic
    tickets += mine;
#pragma omp critical
    *next++ = i;
  }
  int sum = 0;
  for (int i = 0; i < 200; i++) sum += list[i];
  printf("combined %d %d %d\n", tickets, sum, s);

  tickets = 0;
#pragma omp target teams distribute num_teams(3) map(tickets) nowait
  for (int i = 0; i < 6; i++) {
#pragma omp critical
    tickets += ++own;
  }
#pragma omp taskwait
  printf("teams %d\n", tickets);

  tickets = 0;
#pragma omp target firstprivate(array) map(tickets)
#pragma omp teams distribute num_teams(3)
  for (int i = 0; i < 6; i++) {
#pragma omp critical
    tickets += array[1]++ * 100 + s++;
  }
  printf("separate %d %d\n", tickets, array[1]);

  // These are too large to be passed by value.
  __int128 wide = 1;
  tickets = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(4) map(tickets) defaultmap(firstprivate : aggregate)
  for (int i = 0; i < 10; i++) {
#pragma omp critical
    tickets += wide++ * 100 + array[2]++;
  }
  printf("large %d %d %d\n", tickets, (int)wide, array[2]);

  // These look the same in IR as those above, but each thread has its own.
  tickets = 0;
#pragma omp target teams num_teams(2) map(tickets)
#pragma omp distribute parallel for firstprivate(s) num_threads(2)
  for (int i = 0; i < 8; i++) {
    s = i;
#pragma omp critical
    tickets += s;
  }
#pragma omp target parallel num_threads(4) default(firstprivate) map(r) shared(r)
  ADD_THEN_READ(2)
  TWO_ON_A_LINE(ADD_THEN_READ(0), ADD_THEN_READ(1))
#pragma omp target parallel num_threads(4) map(r)
  {
    bump(&s);
#pragma omp barrier
#pragma omp master
    r[3] = s;
  }
  printf("private %d %d %d, shared %d %d\n", tickets, r[2], r[0], r[1], r[3]);
}
