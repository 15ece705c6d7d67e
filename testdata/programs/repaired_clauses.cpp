// Clauses that clang's own code gets wrong, on the host too: scans, conditional lastprivate and task reductions.
#include <cstdio>
#include <omp.h>

#pragma omp declare target
// Composing these does not commute.
struct Affine {
  long scale = 1, shift = 0;
};
// Points into itself, and counts its objects.
int live;
struct Self {
  long x = 0, *p = &x;
  Self() {
#pragma omp atomic
    live++;
  }
  ~Self() {
#pragma omp atomic
    live--;
  }
  Self &operator=(const Self &o) { return *p = *o.p, *this; }
};
#pragma omp declare reduction(then : Affine : omp_out = {omp_out.scale * omp_in.scale % 101, (omp_out.shift * omp_in.scale + omp_in.shift) % 101})
#pragma omp declare reduction(+ : Self : *omp_out.p += *omp_in.p)

int total, peak, last;
long joined;

static long digest(const int *values, int n) {
  long d = 0;
  for (int i = 0; i < n; i++)
    d = (d * 31 + values[i]) % 1000003;
  return d;
}

static void orphaned_scan(int *out, int n) {
#pragma omp for reduction(inscan, + : total) reduction(inscan, max : peak)
  for (int i = 0; i < n; i++) {
    out[i] = total + peak;
#pragma omp scan exclusive(total, peak)
    total += i, peak = i % 17 > peak ? i % 17 : peak;
  }
}

static long *scans(long *r, int hundred) {
  int out[100];
  for (int n : (int[]){hundred, 1, 0, -3}) {
    int s = 7;
#pragma omp parallel num_threads(5)
#pragma omp for reduction(inscan, + : s)
    for (int i = 0; i < n; i++) {
      s += i + 1;
#pragma omp scan inclusive(s)
      out[i] = s;
    }
#pragma omp parallel for simd num_threads(3) reduction(inscan, + : s)
    for (long i = 0; i < n; i++) {
      out[i] += s;
#pragma omp scan exclusive(s)
      s += 2;
    }
    int t = s;
#pragma omp simd reduction(inscan, + : t)
    for (int i = 0; i < n; i++) {
      t += 3;
#pragma omp scan inclusive(t)
      out[i] ^= t;
    }
    *r++ = digest(out, n) + t;
  }
  total = 5, peak = 2;
#pragma omp parallel num_threads(4)
  orphaned_scan(out, hundred);
  *r++ = digest(out, hundred) + total + peak;
  {
    Affine f = {2, 3};
    Self self, pair[2];
    self.x = 1;
#pragma omp parallel for num_threads(6) reduction(inscan, then : f) reduction(inscan, + : self)
    for (int i = 0; i < 40; i++) {
      f = {f.scale * (i + 2) % 101, (f.shift * (i + 2) + i) % 101}, *self.p += i;
#pragma omp scan inclusive(f, self)
      out[i] = f.shift + *self.p;
    }
    *r++ = digest(out, 40) + f.shift + self.x;
#pragma omp parallel num_threads(3)
#pragma omp for reduction(inscan, + : pair)
    for (int i = 0; i < 10; i++) {
      out[i] = *pair[0].p * 100 + *pair[1].p;
#pragma omp scan exclusive(pair)
      *pair[i % 2].p += i;
    }
    *r++ = digest(out, 10) + pair[1].x;
  }
  *r++ = live;
  return r;
}

static void orphaned_last(int n, int wanted) {
#pragma omp for lastprivate(conditional : last) schedule(dynamic, 3)
  for (int i = 0; i < n; i++)
    if (i % 10 == wanted)
      last = i;
}

static long *conditionals(long *r, int hundred) {
  int l = -1;
  bool b = false;
  _Complex float z = 1;
#pragma omp parallel num_threads(4)
  for (int wanted : (int[]){90, 30, 1000}) {
#pragma omp for lastprivate(conditional : l, b)
    for (long i = 0; i < hundred; i++)
      if (i == wanted || i == wanted - 29)
        l = i, b = i == 30;
#pragma omp single
    *r++ = l * 10 + b;
  }
#pragma omp parallel for num_threads(3) firstprivate(l) lastprivate(conditional : l, z)
  for (int i = 0; i < hundred; i++)
    if (i == 5)
      l += 2, z = 9;
  *r++ = l + 100 * (int)__real__ z;
  for (int k = 2; k >= 0; k--) {
#pragma omp parallel sections num_threads(2) lastprivate(conditional : l)
    {
      if (k >= 1)
        l = 10 + k;
#pragma omp section
      if (k == 2)
        l = 20;
    }
    int &alias = l;
#pragma omp simd lastprivate(conditional : alias)
    for (int i = 0; i < hundred; i++)
      if (k && i == 10 * k)
        alias = i;
#pragma omp parallel num_threads(5)
    orphaned_last(30 * k + 9, k);
    *r++ = l * 100 + last;
  }
  return r;
}

static void join(int i) {
#pragma omp task in_reduction(+ : joined)
  joined += i;
}

static long *tasks(long *r, int hundred) {
  joined = 1000;
#pragma omp parallel num_threads(8) reduction(task, + : joined)
  join(omp_get_thread_num() + 1);
  *r++ = joined;
#pragma omp parallel num_threads(3)
  {
#pragma omp for reduction(task, + : joined)
    for (int i = 0; i < 10; i++) {
      joined++, join(i);
#pragma omp task in_reduction(+ : joined)
      joined += 100, join(1);
    }
#pragma omp for reduction(+ : joined)
    for (int i = 0; i < 30; i++)
      joined += 1000;
#pragma omp single
#pragma omp taskgroup task_reduction(+ : joined)
    for (int i = 0; i < 10; i++)
      join(i);
  }
  *r++ = joined;
  Self self;
#pragma omp parallel num_threads(4)
#pragma omp single
#pragma omp taskloop num_tasks(7) reduction(+ : self)
  for (int i = 0; i < hundred; i++)
    *self.p += i;
  *r++ = self.x;
  return r;
}
#pragma omp end declare target

static void print(const char *name, long *(*run)(long *, int), const long *r, int count) {
  long host[16];
  run(host, 100);
  printf("%s", name);
  for (int i = 0; i < count; i++)
    printf(r[i] == host[i] ? " %ld" : " %ld (host: %ld)", r[i], host[i]);
  printf("\n");
}

int main() {
  long r[3][16];
  int count[3], on_device = 0, teams[4];
#pragma omp target map(from : r, count, on_device)
  {
    count[0] = scans(r[0], 100) - r[0];
    count[1] = conditionals(r[1], 100) - r[1];
    count[2] = tasks(r[2], 100) - r[2];
    on_device = !omp_is_initial_device();
  }
  printf("on device %d\n", on_device);
  print("scans", scans, r[0], count[0]);
  print("conditionals", conditionals, r[1], count[1]);
  print("tasks", tasks, r[2], count[2]);

#pragma omp target teams distribute num_teams(4) map(from : teams)
  for (int k = 0; k < 4; k++) {
    int l = -1;
#pragma omp parallel for lastprivate(conditional : l) num_threads(4)
    for (int i = 0; i < 100; i++)
      if (i == 90 - 20 * k)
        l = i;
    teams[k] = l;
  }
  int s = 1, out[70];
#pragma omp target map(from : out) map(s)
#pragma omp parallel for reduction(inscan, + : s)
  for (int i = 0; i < 70; i++) {
    s += i;
#pragma omp scan inclusive(s)
    out[i] = s;
  }
  printf("teams %d %d %d %d, combined %d %d\n", teams[0], teams[1], teams[2], teams[3], out[10], s);
}
